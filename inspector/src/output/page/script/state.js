// What the page shows, which is all in the fragment of its URL, so that links, reloading and Back work.

/** Each is empty unless it differs from how the page opens. A switch is "1". */
const OPENING_STATE = {
  /** The label of a graph. */
  tab: "",
  /** Seconds from the start. */
  from: "",
  to: "",
  /** The label of the chart that a finding points to. */
  chart: "",
  /** The first and the last of the chosen threads, as in "3-7". */
  threads: "",
  /** The groups whose threads have lanes, as in "0.2". */
  open: "",
  against: "",
  reverse: "",
  flip: "",
  widths: "",
  /** The numbers of the box that is zoomed to, and of the one that is selected. */
  zoom: "",
  at: "",
  find: "",
  /** Only in a finding's link: a name to search for and zoom to. */
  frame: "",
  /** Whether the table is hidden. */
  hide: "",
  by: "",
  sort: "",
};
/** @typedef {typeof OPENING_STATE} State */

let state = OPENING_STATE;
/** What made the last step for Back. */
let lastGesture = "";

/** @param {string} fragment @returns {State} */
function stateOf(fragment) {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  return /** @type {State} */ (Object.fromEntries(Object.keys(OPENING_STATE).map((key) => [key, given.get(key) ?? ""])));
}

/** @type {(of: State) => string} */
const fragmentOf = (of) => `#${new URLSearchParams(Object.entries(of).filter(([, value]) => value))}`;

/**
 * Shows another state.
 * @param {Partial<State>} changes
 * @param {"push" | "replace" | "none" | "typing" | "stepping"} record Whether it is a step for Back, a part of the last
 *   one, or not yet in the URL. Any amount of typing is one step, and so is stepping from box to box.
 */
function go(changes, record = "push") {
  // A selection belongs to its zoom and its search.
  state = { ...state, ...("zoom" in changes || "find" in changes ? { at: "" } : {}), ...changes };
  render();
  const fragment = fragmentOf(state);
  if (record === "none" || fragment === fragmentOf(stateOf(location.hash))) return;
  const isNewStep = record === "push" || (record !== "replace" && record !== lastGesture);
  if (isNewStep) lastGesture = record;
  try {
    history[isNewStep ? "pushState" : "replaceState"](null, "", fragment);
  } catch {
    // A sandboxed frame has no history, and Safari limits how fast it may change. The page works without it.
  }
}

/** @type {(value: string) => string} */
const toggled = (value) => (value ? "" : "1");

// What the page shows, which is all in the fragment of its URL, so that links, reloading and Back work.

/** Each is empty unless it differs from how the page opens. A switch is "1". */
const OPENING_STATE = {
  /** The label of a graph. */
  tab: "",
  /** Seconds from the start. */
  from: "",
  to: "",
  against: "",
  reverse: "",
  flip: "",
  widths: "",
  /** The number of a box. */
  zoom: "",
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
 * @param {"push" | "replace" | "none"} record Whether it is a step for Back, a part of the last one, or not yet in the URL.
 */
function go(changes, record = "push") {
  state = { ...state, ...changes };
  render();
  const fragment = fragmentOf(state);
  if (record === "none" || fragment === fragmentOf(stateOf(location.hash))) return;
  try {
    history[record === "push" ? "pushState" : "replaceState"](null, "", fragment);
  } catch {
    // A sandboxed frame has no history, and Safari limits how fast it may change. The page works without it.
  }
}

/** @type {(value: string) => string} */
const toggled = (value) => (value ? "" : "1");

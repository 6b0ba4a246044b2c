// Starts the page, and shows a state: profile → weights of the range → tree → matches → graph and table.

/** A finding's link zooms to a caller that is at most this many times as wide as its frame. */
const CONTEXT_OF_A_FINDING = 4;
/** With less of the graph than this in the window, a finding's link scrolls to it. */
const GRAPH_IN_SIGHT_PIXELS = 300;

/** @type {Timeline | undefined} */
let timeline;
/** @type {Profile[]} */
let profiles = [];

const [cachedWeights, cachedTree, cachedSearch] = [cached(weighRange), cached(treeOf), cached(search)];

function render() {
  if (timeline) showRange(timeline);
  const profile = profiles.find(({ label }) => label === state.tab) ?? profiles.find(({ label }) => label === timeline?.first) ?? profiles[0];
  if (!profile) return;
  let weights = profile.weights;
  if (timeline) {
    const slots = chosenSlots(timeline);
    const { first, end } = slots ?? { first: 0, end: timeline.slots };
    if (slots || state.threads) weights = cachedWeights(profile, timeline, first, end, state.threads, Boolean(slots && state.against));
    showShares(timeline, first, end, state.threads);
  }
  const reversed = profile.reversed !== Boolean(state.reverse);
  const tree = cachedTree(profile, weights, reversed, state.widths === "before");
  const found = cachedSearch(tree, state.find.trim());
  showControls(tree, found);
  // Under a report, the graph hangs so that its root is seen first.
  const hangs = reversed || !document.body.classList.contains("profile");
  showTree(tree, found, hangs !== Boolean(state.flip));
  showEmptiness();
  if (!state.hide) showTable(tree, found);
}

/** @param {Tree} tree @param {Found} found */
function showControls(tree, found) {
  [...element("tabs").children].forEach((tab, at) => press(tab, profiles[at] === tree.profile));
  if (control("search").value !== state.find) control("search").value = state.find;
  const others = found.boxes.length ? [] : profiles.filter((other) => other !== tree.profile && namesMatching(other, state.find.trim())?.length);
  element("matches").textContent = found.summary + (others.length ? `; see ${others.map(({ label }) => label).join(", ")}` : "");
  element("stepper").hidden = found.boxes.length === 0;
  element("widths").hidden = !tree.befores;
  control("widths").value = state.widths === "before" ? "before" : "";
  control("reset").disabled = !state.zoom;
  press(element("reverse"), tree.reversed);
  press(element("tabulate"), !state.hide);
  element("costs").hidden = Boolean(state.hide);
  element("legend").replaceChildren(...legendOf(tree).flatMap(([meaning, colour]) => [swatch(colour), meaning]));
  const rates = `Per second: the rest → the range${tree.profile.unit === "nanoseconds" ? "; 1 s/s is one thread all the time" : ""} · `;
  element("note").textContent = (tree.weights.isRate ? rates : "") + tree.note;
}

function showEmptiness() {
  const { zoomed, tree: { profile, shape, sizes } } = view;
  const where = !timeline ? "on this side" : state.threads ? "of these threads in this time" : "in this time";
  element("empty").hidden = sizes[zoomed] > 0;
  element("empty").textContent = zoomed === ROOT ? `No samples ${where}.` : `${withoutPackage(profile.names[shape.frames[zoomed]])} has no samples ${where}.`;
}

/** @param {string} fragment @param {"push" | "replace"} record */
function openFragment(fragment, record) {
  const { frame, ...wanted } = stateOf(fragment);
  go(wanted, "none");
  if (frame && profiles.length) zoomToFrame(frame);
  go({}, record);
  lastGesture = "";
  // The URL does not say how far the graph was scrolled, but the selection is what it was scrolled to.
  if (profiles.length && state.at) scrollGraph(offsetFor(view.selected));
}

/** @param {string} name */
function zoomToFrame(name) {
  go({ find: exactly(name) }, "none");
  // A method that is gone has no width in the head.
  if (view.tree.befores && view.found.boxes.length === 0) go({ widths: "before" }, "none");
  const [box] = view.found.boxes;
  if (box) go({ ...zoomingTo(surrounding(box, CONTEXT_OF_A_FINDING)), at: String(box) }, "none");
}

/** @param {MouseEvent} event */
function onLinkClick(event) {
  const link = event.target instanceof Element ? event.target.closest("a.jump") : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openFragment(link.hash, "push");
  showTarget();
}

function showTarget() {
  if (state.tab || state.zoom || state.find || state.at) showGraph();
  else if (timeline) (document.querySelector(".pointed") ?? element("timeline")).scrollIntoView({ block: "nearest" });
}

/** Scrolls no further than it takes to see the graph, so that the charts stay in sight if they can. */
function showGraph() {
  if (profiles.length === 0) return;
  if (viewport.getBoundingClientRect().top + GRAPH_IN_SIGHT_PIXELS > innerHeight) {
    element("graph").scrollIntoView({ block: "nearest" });
  }
  viewport.focus({ preventScroll: true });
  bringIntoWindow();
}

/** Lets a long name break before its dots, and so not within a word. */
function allowBreaks() {
  for (const code of document.querySelectorAll("code")) {
    code.replaceChildren(...(code.textContent ?? "").split(/(?=[.$/])/).flatMap((part) => [make("wbr", ""), part]).slice(1));
  }
}

async function start() {
  /** @type {{timeline?: Timeline, graphs: (Graph | PackedGraph)[]}} */
  const data = JSON.parse(element("data").textContent ?? "");
  timeline = data.timeline;
  if (timeline) showCharts(timeline);
  profiles = await Promise.all(data.graphs.map(async (graph) => ("packed" in graph ? unpackGraph(graph) : readGraph(graph))));
  element("graph").hidden = profiles.length === 0;
  for (const { label } of profiles.length > 1 || timeline ? profiles : []) {
    element("tabs").append(Object.assign(make("button", "", label), { onclick: () => go({ tab: label, zoom: "", by: "" }) }));
  }
  if (timeline) {
    const [after, before] = element("widths").children;
    [after.textContent, before.textContent] = ["Widths: range", "Widths: rest"];
  }
  allowBreaks();
  // The browser would put the page back where it was before the selection moved.
  history.scrollRestoration = "manual";
  openFragment(location.hash, "replace");
  if (timeline) listenToCharts(timeline);
  addEventListener("popstate", () => (openFragment(location.hash, "replace"), state.at && bringIntoWindow()));
  document.onclick = onLinkClick;
  if (profiles.length) {
    listenToGraph();
    listenToTable();
    darkScheme.onchange = render;
    if (document.body.classList.contains("profile")) viewport.focus({ preventScroll: true });
  }
  if (state.zoom || state.find || state.at || state.chart) showTarget();
  document.body.dataset.ready = "";
}

start();

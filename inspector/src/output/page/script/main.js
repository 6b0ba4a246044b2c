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
  const profile = profiles.find(({ label }) => label === state.tab) ?? profiles[timeline?.first ?? 0] ?? profiles[0];
  if (!profile) return;
  const slots = timeline && chosenSlots(timeline);
  const weights = timeline && slots ? cachedWeights(profile, timeline, slots.first, slots.end, Boolean(state.against)) : profile.weights;
  const reversed = profile.reversed !== Boolean(state.reverse);
  const tree = cachedTree(profile, weights, reversed, state.widths === "before");
  const found = cachedSearch(tree, state.find.trim());
  showControls(tree, found);
  // Under a report, the graph hangs so that its root is seen first.
  const hangs = reversed || !document.body.classList.contains("profile");
  showTree(tree, found, Number(state.zoom), hangs !== Boolean(state.flip));
  if (!state.hide) showTable(tree, found);
}

/** @param {Tree} tree @param {Found} found */
function showControls(tree, found) {
  [...element("tabs").children].forEach((tab, at) => press(tab, profiles[at] === tree.profile));
  if (control("search").value !== state.find) control("search").value = state.find;
  element("matches").textContent = found.summary;
  element("stepper").hidden = found.boxes.length === 0;
  element("widths").hidden = !tree.befores;
  control("widths").value = state.widths === "before" ? "before" : "";
  control("reset").disabled = !state.zoom;
  press(element("reverse"), tree.reversed);
  press(element("tabulate"), !state.hide);
  element("costs").hidden = Boolean(state.hide);
  element("empty").hidden = tree.sizes[ROOT] > 0;
  element("empty").textContent = timeline ? "No samples in this time." : "No samples on this side.";
  element("legend").replaceChildren(...legendOf(tree).flatMap(([meaning, colour]) => [swatch(colour), meaning]));
  element("note").textContent = (tree.weights.isRate ? "Per second: the rest → the range · " : "") + tree.note;
}

/** @param {string} fragment @param {"push" | "replace"} record */
function openFragment(fragment, record) {
  const { frame, ...wanted } = stateOf(fragment);
  go(wanted, "none");
  if (frame && profiles.length) zoomToFrame(frame);
  go({}, record);
  // The URL does not say how far the graph was scrolled, but a chosen method is what it was scrolled to.
  const chosen = isExact(state.find) ? view.found.boxes.find((box) => holds(view.tree.shape, view.zoomed, box)) : undefined;
  if (chosen === undefined) return;
  view.offset = offsetFor(chosen);
  select(chosen);
}

/** @param {string} name */
function zoomToFrame(name) {
  go({ find: exactly(name) }, "none");
  // A method that is gone has no width in the head.
  if (view.tree.befores && view.found.boxes.length === 0) go({ widths: "before" }, "none");
  if (view.found.boxes.length) go(zoomingTo(surrounding(view.found.boxes[0], CONTEXT_OF_A_FINDING)), "none");
}

/** @param {MouseEvent} event */
function onLinkClick(event) {
  const link = event.target instanceof Element ? event.target.closest("a.jump") : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openFragment(link.hash, "push");
  showGraph();
}

/** Scrolls no further than it takes to see the graph, so that the charts stay in sight if they can. */
function showGraph() {
  if (profiles.length === 0) return;
  if (viewport.getBoundingClientRect().top + GRAPH_IN_SIGHT_PIXELS > innerHeight) {
    element("graph").scrollIntoView({ block: "nearest" });
  }
  viewport.focus({ preventScroll: true });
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
    listenToCharts(timeline);
  }
  openFragment(location.hash, "replace");
  addEventListener("popstate", () => openFragment(location.hash, "replace"));
  document.onclick = onLinkClick;
  if (profiles.length) {
    listenToGraph();
    listenToTable();
    darkScheme.onchange = render;
    if (state.zoom || state.find) showGraph();
    else if (document.body.classList.contains("profile")) viewport.focus({ preventScroll: true });
  }
  document.body.dataset.ready = "";
}

start();

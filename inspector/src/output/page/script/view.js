// Which part of the tree is in sight: zooming, scrolling, and the selected box.

const ROW = 18;
/** Narrower boxes are neither drawn nor visited, which keeps a frame's time bound by the screen and not the profile. */
const LEAST_PIXELS = 0.4;
/** A box that is selected is made at least this wide, by zooming to a caller that is at most so many times as wide. */
const SELECTABLE_PIXELS = 2;
const CONTEXT_OF_A_BOX = 20;
/** The callers that stay in sight beside a box that is zoomed to. */
const CALLER_ROWS = 3;
/** The boxes with more than this share of the total are the trunk of a tree. */
const TRUNK_SHARE = 0.5;

const viewport = element("viewport");

const view = {
  /** Set before anything reads it. */
  tree: /** @type {Tree} */ (/** @type {unknown} */ (null)),
  /** @type {Found} */
  found: { names: [], boxes: [], summary: "" },
  hanging: false,
  zoomed: ROOT,
  selected: ROOT,
  hovered: -1,
  /** The size of the viewport, and the height of what scrolls in it. */
  width: 0,
  height: 0,
  extent: 0,
  /** How far it is scrolled from the root's edge. That stays as it is when the size or the figures change. */
  offset: 0,
};

/** @param {Tree} tree @param {Found} found @param {boolean} hanging */
function showTree(tree, found, hanging) {
  /** @type {(text: string, otherwise: number) => number} */
  const boxIn = (text, otherwise) => (/^\d+$/.test(text) && holds(tree.shape, ROOT, Number(text)) ? Number(text) : otherwise);
  const zoomed = boxIn(state.zoom, ROOT);
  const selected = boxIn(state.at, zoomed);
  const hasMoved = tree.shape !== view.tree?.shape || zoomed !== view.zoomed;
  const isNewlySelected = Boolean(state.at) && (hasMoved || selected !== view.selected);
  Object.assign(view, { tree, found, hanging, zoomed, selected });
  if (hasMoved) view.offset = offsetFor(zoomed === ROOT ? openingBox(tree) : zoomed);
  element("flames").classList.toggle("hanging", hanging);
  showSelected();
  if (isNewlySelected) keepSelectedInSight();
  else layOut();
}

/** A report leaves the graph few rows, which a framework's would fill, so it opens where the application begins. @param {Tree} tree */
function openingBox({ profile, reversed, shape, sizes }) {
  if (!profile.samples || reversed) return ROOT;
  for (let box = 0; box < sizes.length; box = sizes[box] > TRUNK_SHARE * sizes[ROOT] ? box + 1 : shape.ends[box]) {
    if (sizes[box] > TRUNK_SHARE * sizes[ROOT] && profile.colours[shape.frames[box]] === APPLICATION) return box;
  }
  return ROOT;
}

/** Callers go to the edge, and the room to what the box calls. @type {(box: number) => number} */
const offsetFor = (box) => Math.max(0, view.tree.shape.depths[box] - CALLER_ROWS) * ROW;

/** Turns a distance from the root's edge into one from the top, or back. @type {(distance: number) => number} */
const turned = (distance) => (view.hanging ? distance : view.extent - view.height - distance);

function layOut() {
  [view.width, view.height] = [viewport.clientWidth, viewport.clientHeight];
  let deepest = view.tree.shape.depths[view.selected];
  eachVisible((box) => (deepest = Math.max(deepest, view.tree.shape.depths[box])));
  view.extent = Math.max((deepest + 1) * ROW, view.height);
  element("extent").style.height = `${view.extent}px`;
  scrollGraph(view.offset);
}

function onGraphResize() {
  if (isRowInSight(view.selected)) keepSelectedInSight();
  else layOut();
}

/** @param {number} offset */
function scrollGraph(offset) {
  view.offset = clamp(offset, 0, view.extent - view.height);
  viewport.scrollTop = turned(view.offset);
  hover();
  requestDraw();
}

function onGraphScroll() {
  // The browser also scrolls when the height changes, and `layOut` is about to undo that.
  if (viewport.clientHeight === view.height) view.offset = turned(viewport.scrollTop);
  hover();
  requestDraw();
}

/** From the top of the viewport. @type {(depth: number) => number} */
const topOf = (depth) => (view.hanging ? depth * ROW - view.offset : view.height - (depth + 1) * ROW + view.offset);

/** Whether most of its height is. @param {number} box */
function isRowInSight(box) {
  const middle = topOf(view.tree.shape.depths[box]) + ROW / 2;
  return middle > 0 && middle < view.height;
}

/** @type {() => number} Pixels for each unit of cost. */
const pixelScale = () => view.width / (view.tree.sizes[view.zoomed] || 1);

/** @param {(box: number, left: number, width: number) => void} visit Called for the zoomed box and those to be seen inside it. */
function eachVisible(visit) {
  const { zoomed, tree: { sizes, lefts, shape: { ends } } } = view;
  const scale = pixelScale();
  for (let box = zoomed; box < ends[zoomed]; ) {
    const width = box === zoomed ? view.width : sizes[box] * scale;
    if (width >= LEAST_PIXELS) visit(box, (lefts[box] - lefts[zoomed]) * scale, width);
    box = width >= LEAST_PIXELS ? box + 1 : ends[box];
  }
}

/** @type {(box: number) => {zoom: string}} */
const zoomingTo = (box) => ({ zoom: box === ROOT ? "" : String(box) });

/** @param {number} box */
function zoomTo(box) {
  go(zoomingTo(box));
  view.offset = offsetFor(box);
  keepSelectedInSight();
}

function keepSelectedInSight() {
  const near = view.tree.shape.depths[view.selected] * ROW;
  view.offset = clamp(view.offset, near + ROW - viewport.clientHeight, near);
  layOut();
}

/** Scrolls the page so that the selected box is in the window, clear of the status line. If there is room, the controls are too. */
function bringIntoWindow() {
  const top = viewport.getBoundingClientRect().top + topOf(view.tree.shape.depths[view.selected]);
  const below = top + ROW - (innerHeight - element("line").offsetHeight);
  if (top < 0 || below > 0) scrollBy(0, clamp(element("bar").getBoundingClientRect().top, below, top));
}

function showSelected() {
  const [name, ...figures] = describe(view.tree, view.selected);
  element("status").replaceChildren(make("span", "name", make("bdi", "", name)), make("span", "joint", " · "), make("span", "", figures.join(" · ")));
  const { boxes } = view.found;
  const at = boxes.indexOf(view.selected);
  const position = at < 0 ? counted(boxes.length, "frame", "frames") : `${at + 1} of ${boxes.length}`;
  element("position").textContent = boxes.length ? position : "";
}

/** The outermost box around this one that is at most `times` as wide. @param {number} box @param {number} times */
function surrounding(box, times) {
  const { sizes, shape: { parents } } = view.tree;
  let around = box;
  while (around > ROOT && sizes[parents[around]] <= times * sizes[box]) around = parents[around];
  return around;
}

/** Selects a box, and zooms to where it can be seen. @param {number} box */
function reveal(box) {
  const { zoomed, tree: { shape, sizes } } = view;
  const isInView = holds(shape, box, zoomed) || (holds(shape, zoomed, box) && sizes[box] * pixelScale() >= SELECTABLE_PIXELS);
  go({ ...(isInView ? {} : zoomingTo(surrounding(box, CONTEXT_OF_A_BOX))), at: String(box) }, "stepping");
  keepSelectedInSight();
  bringIntoWindow();
}

/** Leaves a few rows on both sides of the selected box in sight. */
function scrollToMatch() {
  const near = view.tree.shape.depths[view.selected] * ROW;
  scrollGraph(clamp(view.offset, near + (1 + CALLER_ROWS) * ROW - view.height, offsetFor(view.selected)));
  bringIntoWindow();
}

/** Goes through the matches from the widest, to the next that is among `wanted`. @param {number} step @param {number[]} wanted */
function nextMatch(step, wanted = view.found.boxes) {
  const [{ boxes }, isWanted] = [view.found, new Set(wanted)];
  if (wanted.length === 0) return;
  let at = boxes.includes(view.selected) ? boxes.indexOf(view.selected) : -step;
  do at = (at + step + boxes.length) % boxes.length;
  while (!isWanted.has(boxes[at]));
  reveal(boxes[at]);
  scrollToMatch();
}

/** The matches that are outside the zoomed box, or in rows that are out of sight. */
function unseenMatches() {
  const { zoomed, tree: { shape } } = view;
  return view.found.boxes.filter((box) => !isRowInSight(box) || !(holds(shape, zoomed, box) || holds(shape, box, zoomed)));
}

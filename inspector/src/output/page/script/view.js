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
  /** The box that was asked for, and the nearest to it that has any width. */
  wanted: ROOT,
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

/** @param {Tree} tree @param {Found} found @param {number} zoom @param {boolean} hanging */
function showTree(tree, found, zoom, hanging) {
  const wanted = Number.isInteger(zoom) && holds(tree.shape, ROOT, zoom) ? zoom : ROOT;
  const hasMoved = tree.shape !== view.tree?.shape || wanted !== view.wanted;
  let zoomed = wanted;
  while (zoomed > ROOT && tree.sizes[zoomed] === 0) zoomed = tree.shape.parents[zoomed];
  Object.assign(view, { tree, found, hanging, wanted, zoomed });
  if (hasMoved) view.selected = zoomed;
  if (hasMoved) view.offset = offsetFor(zoomed === ROOT ? openingBox(tree) : zoomed);
  element("flames").classList.toggle("hanging", hanging);
  layOut();
  showSelected();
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
  if (isRowInSight(view.selected)) select(view.selected);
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
  select(box);
}

/** @param {number} box */
function select(box) {
  view.selected = box;
  const near = view.tree.shape.depths[box] * ROW;
  view.offset = clamp(view.offset, near + ROW - viewport.clientHeight, near);
  layOut();
  showSelected();
}

function showSelected() {
  const [name, ...figures] = describe(view.tree, view.selected);
  element("status").replaceChildren(make("span", "name", name), make("span", "joint", " · "), make("span", "", figures.join(" · ")));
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
  if (!isInView) go(zoomingTo(surrounding(box, CONTEXT_OF_A_BOX)));
  select(box);
}

/** Selects a box, with a few rows on both sides of it in sight. @param {number} box */
function scrollToMatch(box) {
  select(box);
  const near = view.tree.shape.depths[box] * ROW;
  scrollGraph(clamp(view.offset, near + (1 + CALLER_ROWS) * ROW - view.height, offsetFor(box)));
}

/** Goes through some matches from the widest. @param {number} step @param {number[]} boxes */
function nextMatch(step, boxes = view.found.boxes) {
  const at = boxes.indexOf(view.selected);
  if (boxes.length === 0) return;
  reveal(boxes[at < 0 ? 0 : (at + step + boxes.length) % boxes.length]);
  scrollToMatch(view.selected);
}

/** The matches that are outside the zoomed box, or in rows that are out of sight. */
function unseenMatches() {
  const { zoomed, tree: { shape } } = view;
  return view.found.boxes.filter((box) => !isRowInSight(box) || !(holds(shape, zoomed, box) || holds(shape, box, zoomed)));
}

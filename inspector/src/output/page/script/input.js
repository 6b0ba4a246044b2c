// What the mouse and the keys do to the flame graph.

/** @type {{x: number, y: number} | null} Where the pointer is in the window, while it is over the graph. */
let pointer = null;

/** @param {number} x @param {number} y @returns {number} The box at a point of the window, or -1. */
function boxAt(x, y) {
  const bounds = viewport.getBoundingClientRect();
  if (y < bounds.top || y >= bounds.bottom) return -1;
  const { depths, parents } = view.tree.shape;
  let found = -1;
  /** @type {(box: number, left: number, width: number) => void} */
  const test = (box, left, width) => {
    const [across, down] = [x - bounds.left - left, y - bounds.top - topOf(depths[box])];
    if (across >= 0 && across < width && down >= 0 && down < ROW) found = box;
  };
  for (let caller = parents[view.zoomed]; caller >= 0; caller = parents[caller]) test(caller, 0, view.width);
  eachVisible(test);
  return found;
}

/** Called when the pointer moves, and when the graph moves under it. */
function hover() {
  const box = pointer ? boxAt(pointer.x, pointer.y) : -1;
  if (pointer && box >= 0) showTooltip([describe(view.tree, box).join("\n")], pointer.x, pointer.y);
  else if (view.hovered >= 0) hideTooltip();
  if (box !== view.hovered) requestDraw();
  view.hovered = box;
  canvas.style.cursor = box < 0 ? "" : "pointer";
}

/** @param {MouseEvent} event */
function onGraphClick(event) {
  // The first click of a double one has zoomed, so another box is under the second.
  const box = event.detail > 1 ? -1 : boxAt(event.clientX, event.clientY);
  if (box >= 0) zoomTo(box);
}

/** The nearest box of the same depth, to the left or right. @param {number} box @param {number} step */
function beside(box, step) {
  const { shape, sizes } = view.tree;
  for (let other = box + step; holds(shape, view.zoomed, other); other += step) {
    if (shape.depths[other] === shape.depths[box] && sizes[other] > 0) return other;
  }
  return box;
}

/** @param {number} box */
function widestChild(box) {
  const { shape, sizes } = view.tree;
  return [...childrenOf(shape, box)].reduce((widest, child) => (sizes[child] > (widest === box ? 0 : sizes[widest]) ? child : widest), box);
}

/** @type {(box: number) => number} */
const parentOf = (box) => Math.max(view.tree.shape.parents[box], ROOT);

/** Boxes have other numbers in the reverse view. */
const toggleReverse = () => go({ reverse: toggled(state.reverse), zoom: "" });

/** @param {EventTarget | null} focused @returns {Record<string, () => void>} */
function keysOf(focused) {
  const field = control("search");
  if (focused === field) {
    return { Enter: () => (viewport.focus(), nextMatch(1)), Escape: () => (go({ find: "" }), viewport.focus()) };
  }
  // Letters choose among a list's options.
  if (focused instanceof HTMLSelectElement) return {};
  const anywhere = {
    "/": () => (field.focus(), field.select()),
    n: () => nextMatch(1),
    N: () => nextMatch(-1),
    r: toggleReverse,
    Escape: () => (state.zoom ? zoomTo(ROOT) : go({ find: "" })),
  };
  if (focused !== viewport) return anywhere;
  const [toParent, toChild] = view.hanging ? ["ArrowUp", "ArrowDown"] : ["ArrowDown", "ArrowUp"];
  return {
    ...anywhere,
    [toParent]: () => reveal(parentOf(view.selected)),
    [toChild]: () => reveal(widestChild(view.selected)),
    ArrowLeft: () => reveal(beside(view.selected, -1)),
    ArrowRight: () => reveal(beside(view.selected, 1)),
    Enter: () => zoomTo(view.selected),
    Backspace: () => zoomTo(parentOf(view.zoomed)),
  };
}

/** @param {KeyboardEvent} event @param {Record<string, () => void>} keys */
function onKey(event, keys) {
  const action = keys[event.key];
  if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function listenToGraph() {
  // A finger points at nothing once its tap has zoomed. The status line has that box's figures.
  canvas.onpointermove = canvas.onpointerdown = (event) => ((pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY }), hover());
  canvas.onpointerleave = () => ((pointer = null), hover());
  canvas.onclick = onGraphClick;
  viewport.onscroll = onGraphScroll;
  viewport.onfocus = viewport.onblur = requestDraw;
  addEventListener("scroll", hover);
  new ResizeObserver(onGraphResize).observe(viewport);
  document.onkeydown = (event) => onKey(event, keysOf(event.target));

  control("search").oninput = () => go({ find: control("search").value }, "typing");
  control("widths").onchange = () => go({ widths: control("widths").value });
  element("previous").onclick = () => nextMatch(-1);
  element("next").onclick = () => nextMatch(1);
  element("unseen").onclick = () => (viewport.focus(), nextMatch(1, unseenMatches()));
  element("reverse").onclick = toggleReverse;
  element("flip").onclick = () => go({ flip: toggled(state.flip) });
  element("reset").onclick = () => (zoomTo(ROOT), viewport.focus());
}

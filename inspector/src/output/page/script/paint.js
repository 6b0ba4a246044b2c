// Draws what is in sight.

const FONT = "12px system-ui, sans-serif";
const TEXT_INSET = 4;
/** Narrower boxes have no name, and even narrower ones no gap beside them. */
const NAMED_PIXELS = 28;
const GAPPED_PIXELS = 3;
/** A little less than the mean width of a letter, and than the narrowest. */
const LETTER_PIXELS = 5.5;
const NARROWEST_LETTER_PIXELS = 2;
/** Pales the callers of the zoomed box. Their names stay as dark. */
const CALLER_VEIL = "#ffffff66";
const MATCH_MARK_PIXELS = 5;

const canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
let isDrawRequested = false;

function requestDraw() {
  if (!isDrawRequested) requestAnimationFrame(draw);
  isDrawRequested = true;
}

function draw() {
  isDrawRequested = false;
  const { tree, found, width, height, zoomed } = view;
  const { depths, frames, parents } = tree.shape;
  Object.assign(canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  const colourOf = colouring(tree);
  /** @type {(box: number, left: number, room: number) => void} */
  const paint = (box, left, room) => {
    const top = topOf(depths[box]);
    if (top <= -ROW || top >= height) return;
    const [inner, isMatch] = [room > GAPPED_PIXELS ? room - 1 : room, found.names[frames[box]]];
    // In a comparison the colour is the answer, so a match keeps it if there is room for an outline.
    const isOutlined = isMatch && tree.befores && room > NAMED_PIXELS;
    pen.fillStyle = isMatch && !isOutlined ? MATCH_FILL : colourOf(box);
    pen.fillRect(left, top, inner, ROW - 1);
    pen.fillStyle = CALLER_VEIL;
    if (box < zoomed) pen.fillRect(left, top, inner, ROW - 1);
    if (room > NAMED_PIXELS) {
      pen.fillStyle = BOX_INK;
      pen.fillText(fit(tree.profile.names[frames[box]], room - 2 * TEXT_INSET), left + TEXT_INSET, top + ROW / 2);
    }
    const isSelected = box === view.selected && (state.at !== "" || viewport.matches(":focus-visible"));
    if (isSelected || isOutlined || box === view.hovered) {
      pen.strokeStyle = isOutlined && !isSelected ? MATCH_MARK : BOX_INK;
      pen.lineWidth = isSelected || isOutlined ? 2 : 1;
      pen.strokeRect(left + 1, top + 1, Math.max(inner - 2, 0), ROW - 3);
    }
  };
  for (let caller = parents[zoomed]; caller >= 0; caller = parents[caller]) paint(caller, 0, width);
  eachVisible(paint);
  markMatches();
}

/** A match that is too thin to draw gets a line, and one in a row that is out of sight a mark on that edge. */
function markMatches() {
  const { zoomed, height, tree: { shape, sizes, lefts } } = view;
  const scale = pixelScale();
  /** Many thin matches fall on one pixel. */
  const marked = new Set();
  pen.fillStyle = MATCH_MARK;
  for (const box of view.found.boxes) {
    const [left, width, top] = [Math.floor((lefts[box] - lefts[zoomed]) * scale), sizes[box] * scale, topOf(shape.depths[box])];
    const isInRows = top > -ROW && top < height;
    if (!holds(shape, zoomed, box) || (isInRows && width >= 1)) continue;
    const markTop = isInRows ? top : clamp(top, 0, height - MATCH_MARK_PIXELS);
    const pixel = markTop * view.width + left;
    if (!marked.has(pixel)) pen.fillRect(left, markTop, Math.max(width, 1), isInRows ? ROW - 1 : MATCH_MARK_PIXELS);
    marked.add(pixel);
  }
  const unseen = unseenMatches().length;
  element("unseen").hidden = unseen === 0;
  element("unseen").textContent = `${counted(unseen, "match", "matches")} out of sight`;
}

/** Drops the package before it cuts the rest. @param {string} name @param {number} room */
function fit(name, room) {
  /** @type {(text: string) => boolean} */
  const fits = (text) => text.length < room / NARROWEST_LETTER_PIXELS && pen.measureText(text).width <= room;
  if (fits(name)) return name;
  const short = withoutPackage(name);
  if (fits(short)) return short;
  let length = Math.min(short.length, Math.floor(room / LETTER_PIXELS));
  while (length > 0 && !fits(short.slice(0, length) + "…")) length -= 1 + (length >> 4);
  return length > 0 ? short.slice(0, length) + "…" : "";
}

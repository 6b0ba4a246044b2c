// @ts-check
"use strict";
// Names from a recording reach the page only through fillText and textContent.

/**
 * Boxes are numbered depth first, so those inside box i are i + 1 up to ends[i].
 * @typedef {{label: string, note: string, unit: string, hanging: boolean, names: string[], colours: number[],
 *   depths: number[], frames: number[], values: number[], befores: number[] | null}} Graph
 */

const ROW = 18;
/** Narrower boxes are neither drawn nor visited, which keeps a frame's time bound by the screen and not the profile. */
const LEAST_PIXELS = 0.4;
/** @type {[string, number, number, number][]} Meaning, hue, saturation and lightness. */
const PALETTE = [["application", 27, 95, 68], ["library", 45, 85, 74], ["native", 195, 50, 74], ["kernel", 140, 38, 70], ["", 215, 14, 82]];
const MATCH = "#e08cf5";

/** @type {(id: string) => any} */
const element = (id) => document.getElementById(id);
const [viewport, canvas, search, tooltip] = ["viewport", "canvas", "search", "tooltip"].map(element);
/** @type {CanvasRenderingContext2D} */
const pen = canvas.getContext("2d");
/** @type {Graph[]} */
const graphs = JSON.parse(element("data").textContent);

let graph = graphs[0];
/** @type {number[]} The values that boxes are as wide as. */
let sizes = [];
let [parents, ends] = [new Int32Array(), new Int32Array()];
let lefts = new Float64Array();
/** @type {string[]} By name. */
let fills = [];
/** @type {boolean[]} By name. */
let matching = [];
let [zoomed, selected, hovered, rows] = [0, 0, -1, 1];
let [hanging, drawRequested] = [false, false];

/** @param {Graph} shown */
function show(shown) {
  graph = shown;
  sizes = (element("widths").value === "before" && graph.befores) || graph.values;
  const count = sizes.length;
  [parents, ends, lefts] = [new Int32Array(count), new Int32Array(count).fill(count), new Float64Array(count)];
  /** @type {number[]} */
  const open = [];
  const nextLeft = new Float64Array(count);
  for (let box = 0; box < count; box++) {
    for (const closed of open.splice(graph.depths[box])) ends[closed] = box;
    const parent = (parents[box] = open.at(-1) ?? -1);
    if (parent >= 0) {
      lefts[box] = nextLeft[box] = nextLeft[parent];
      nextLeft[parent] += sizes[box];
    }
    open.push(box);
  }
  fills = graph.names.map((name, index) => {
    let hash = 0;
    for (let at = Math.max(0, name.length - 40); at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) >>> 0;
    const [, hue, saturation, lightness] = PALETTE[graph.colours[index]];
    return `hsl(${hue + (hash % 9) - 4} ${saturation}% ${lightness + ((hash >>> 8) % 9) - 4}%)`;
  });
  const used = PALETTE.filter(([meaning], index) => meaning && graph.colours.includes(index));
  const legend = graph.befores ? [["grew", changeColour(1)], ["shrank", changeColour(-1)]] : used.map(([meaning, h, s, l]) => [meaning, `hsl(${h} ${s}% ${l}%)`]);
  element("legend").replaceChildren(...legend.flatMap(([meaning, colour]) => {
    const swatch = document.createElement("i");
    swatch.style.background = colour;
    return [swatch, meaning];
  }));
  element("note").textContent = graph.note;
  element("widths").hidden = !graph.befores;
  [...element("tabs").children].forEach((tab, index) => tab.setAttribute("aria-pressed", String(graphs[index] === graph)));
  find();
  zoom(0);
}

/** @param {number} strength From -1 to 1. */
function changeColour(strength) {
  return `hsl(${strength > 0 ? 4 : 212} ${Math.min(90, Math.abs(strength) * 400)}% ${90 - Math.abs(strength) * 24}%)`;
}

/** @param {number} box */
function fill(box) {
  if (matching[graph.frames[box]]) return MATCH;
  if (!graph.befores) return fills[graph.frames[box]];
  // Relative to the box, and damped for thin ones, where a sample or two is a large change.
  const [before, after] = [graph.befores[box], graph.values[box]];
  const change = (after - before) / (Math.max(before, after) + 0.02 * Math.max(graph.values[0], graph.befores[0]));
  return changeColour(Math.max(-1, Math.min(1, 2.5 * change)));
}

/** @param {(box: number, left: number, width: number) => void} visit Called for the zoomed box and those to be seen inside it. */
function eachVisible(visit) {
  const scale = viewport.clientWidth / (sizes[zoomed] || 1);
  for (let box = zoomed; box < ends[zoomed]; ) {
    const width = box === zoomed ? viewport.clientWidth : sizes[box] * scale;
    if (width >= LEAST_PIXELS) visit(box, (lefts[box] - lefts[zoomed]) * scale, width);
    box = width >= LEAST_PIXELS ? box + 1 : ends[box];
  }
}

/** @type {(depth: number) => number} */
const topOf = (depth) => (hanging ? depth : rows - 1 - depth) * ROW;

/** @param {number} box */
function zoom(box) {
  [zoomed, hovered, rows] = [box, -1, 1];
  eachVisible((inside) => (rows = Math.max(rows, graph.depths[inside] + 1)));
  element("extent").style.height = `${rows * ROW}px`;
  element("reset").disabled = box === 0;
  tooltip.hidden = true;
  // Callers go to the edge, and the room to what the box calls.
  const top = topOf(Math.max(0, graph.depths[box] - 3));
  viewport.scrollTop = hanging ? top : top + ROW - viewport.clientHeight;
  select(box);
}

/** @param {number} box */
function select(box) {
  const top = topOf(graph.depths[(selected = box)]);
  viewport.scrollTop = Math.max(Math.min(viewport.scrollTop, top), top + ROW - viewport.clientHeight);
  element("status").textContent = describe(box).join(" · ");
  requestDraw();
}

/** Selects a box, and zooms to where it can be seen. @param {number} box */
function reveal(box) {
  const inView = box >= zoomed ? box < ends[zoomed] && (sizes[box] / sizes[zoomed]) * viewport.clientWidth >= 2 : ends[box] > zoomed;
  if (!inView) {
    let around = box;
    while (around > 0 && sizes[parents[around]] < 20 * sizes[box]) around = parents[around];
    zoom(around);
  }
  select(box);
}

function requestDraw() {
  if (!drawRequested) requestAnimationFrame(draw);
  drawRequested = true;
}

function draw() {
  drawRequested = false;
  const [width, height, ratio, scrolled] = [viewport.clientWidth, viewport.clientHeight, devicePixelRatio, viewport.scrollTop];
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  pen.scale(ratio, ratio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  const outline = getComputedStyle(document.body).color;
  /** @type {(box: number, left: number, width: number) => void} */
  const paint = (box, left, width) => {
    const top = topOf(graph.depths[box]) - scrolled;
    if (top <= -ROW || top >= height) return;
    const inner = width > 3 ? width - 1 : width;
    pen.fillStyle = fill(box);
    pen.fillRect(left, top, inner, ROW - 1);
    if (width > 24) {
      pen.fillStyle = "#16181d";
      pen.fillText(fit(graph.names[graph.frames[box]], width - 8), left + 4, top + ROW / 2);
    }
    if (box === hovered || (box === selected && document.activeElement === viewport)) {
      pen.strokeStyle = outline;
      pen.lineWidth = box === hovered ? 1 : 2;
      pen.strokeRect(left + 1, top + 1, Math.max(inner - 2, 0), ROW - 3);
    }
  };
  pen.globalAlpha = 0.6;
  for (let caller = parents[zoomed]; caller >= 0; caller = parents[caller]) paint(caller, 0, width);
  pen.globalAlpha = 1;
  eachVisible(paint);
}

/** Drops the package before it cuts the rest. @param {string} name @param {number} room */
function fit(name, room) {
  const fits = (/** @type {string} */ text) => text.length < room / 2 && pen.measureText(text).width <= room;
  if (fits(name)) return name;
  const short = name.slice(0, 1000).replace(/^(?:[a-z][\w]*\.)+(?=[^.]+\.)/, "");
  if (fits(short)) return short;
  let length = Math.min(short.length, Math.floor(room / 5.5));
  while (length > 0 && !fits(short.slice(0, length) + "…")) length -= 1 + (length >> 4);
  return length > 0 ? short.slice(0, length) + "…" : "";
}

/** @param {number} value */
function spell(value) {
  const counted = value.toLocaleString("en-US", { maximumFractionDigits: 1 });
  if (graph.unit === "count") return counted;
  if (graph.unit === "samples" || graph.unit === "events") return `${counted} ${value === 1 ? graph.unit.slice(0, -1) : graph.unit}`;
  /** @type {[number, string[]]} */
  const [step, units] = graph.unit === "bytes" ? [1024, ["bytes", "kB", "MB", "GB", "TB"]] : [1000, ["ns", "µs", "ms", "s"]];
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 })} ${units[unit]}`;
}

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(2)}%`;

/** @param {number} box @returns {string[]} */
function describe(box) {
  const whole = graph.names[graph.frames[box]];
  const name = whole.length > 600 ? whole.slice(0, 600) + "…" : whole;
  if (graph.befores) {
    const [before, after] = [graph.befores[box], graph.values[box]];
    const change = before > 0 ? `${after < before ? "" : "+"}${percent(after - before, before)}` : "new";
    return [name, `${spell(before)} → ${spell(after)} (${change})`];
  }
  let own = sizes[box];
  for (let child = box + 1; child < ends[box]; child = ends[child]) own -= sizes[child];
  return [name, `${spell(sizes[box])} (${percent(sizes[box], sizes[0])})`, `self ${spell(Math.max(own, 0))}`];
}

function find() {
  /** @type {string} */
  const query = search.value.trim();
  /** @type {(name: string) => boolean} */
  let test = (name) => query !== "" && name.toLowerCase().includes(query.toLowerCase());
  try {
    const pattern = /^\/.+\/$/.test(query) && new RegExp(query.slice(1, -1));
    if (pattern) test = (name) => pattern.test(name);
  } catch {
    matching = [];
    element("matches").textContent = "not a regular expression";
    return requestDraw();
  }
  matching = graph.names.map((name, index) => index > 0 && test(name));
  const found = matches();
  const total = found.reduce((sum, box) => sum + sizes[box], 0);
  element("matches").textContent = query === "" ? "" : found.length ? `${spell(total)} (${percent(total, sizes[0])}) matched` : "no match";
  requestDraw();
}

/** The outermost boxes that match, so that no sample counts twice. @returns {number[]} */
function matches() {
  const found = [];
  for (let box = 0; box < sizes.length; box = matching[graph.frames[box]] ? ends[box] : box + 1) {
    if (matching[graph.frames[box]] && sizes[box] > 0) found.push(box);
  }
  return found;
}

/** Goes through the matches from the widest. @param {number} step */
function nextMatch(step) {
  const found = matches().sort((a, b) => sizes[b] - sizes[a]);
  const at = found.indexOf(selected);
  if (found.length) reveal(found[at < 0 ? 0 : (at + step + found.length) % found.length]);
}

/** @param {MouseEvent} event @returns {number} The box under the pointer, or -1. */
function boxAt(event) {
  const bounds = canvas.getBoundingClientRect();
  const [x, row] = [event.clientX - bounds.left, Math.floor((event.clientY - bounds.top + viewport.scrollTop) / ROW)];
  const depth = hanging ? row : rows - 1 - row;
  let found = -1;
  for (let caller = parents[zoomed]; caller >= 0; caller = parents[caller]) if (graph.depths[caller] === depth) found = caller;
  eachVisible((box, left, width) => {
    if (graph.depths[box] === depth && x >= left && x < left + width) found = box;
  });
  return found;
}

/** @param {number} box @param {number} step The nearest box of the same depth, to the left or right. */
function beside(box, step) {
  for (let other = box + step; other > zoomed && other < ends[zoomed]; other += step) {
    if (graph.depths[other] === graph.depths[box] && sizes[other] > 0) return other;
  }
  return box;
}

/** @param {number} box */
function widestCallee(box) {
  let widest = box;
  for (let child = box + 1; child < ends[box]; child = ends[child]) {
    if (sizes[child] > (widest === box ? 0 : sizes[widest])) widest = child;
  }
  return widest;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [toCaller, toCallee] = hanging ? ["ArrowUp", "ArrowDown"] : ["ArrowDown", "ArrowUp"];
  const clear = () => ((search.value = ""), find());
  /** @type {Record<string, () => void>} */
  const inSearch = { Enter: () => (viewport.focus(), nextMatch(1)), Escape: () => (clear(), viewport.focus()) };
  /** @type {Record<string, () => void>} */
  const anywhere = { "/": () => (search.focus(), search.select()), n: () => nextMatch(1), N: () => nextMatch(-1), Escape: () => (zoomed ? zoom(0) : clear()) };
  /** @type {Record<string, () => void>} */
  const inGraph = {
    ...anywhere,
    [toCaller]: () => reveal(Math.max(parents[selected], 0)),
    [toCallee]: () => reveal(widestCallee(selected)),
    ArrowLeft: () => reveal(beside(selected, -1)),
    ArrowRight: () => reveal(beside(selected, 1)),
    Enter: () => zoom(selected),
    Backspace: () => zoom(Math.max(parents[zoomed], 0)),
  };
  const action = (event.target === search ? inSearch : event.target === viewport ? inGraph : anywhere)[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function start() {
  element("graph").hidden = false;
  for (const shown of graphs.length > 1 ? graphs : []) {
    element("tabs").append(Object.assign(document.createElement("button"), { textContent: shown.label, onclick: () => show(shown) }));
  }
  canvas.onmousemove = (/** @type {MouseEvent} */ event) => {
    const box = boxAt(event);
    if (box !== hovered) requestDraw();
    hovered = box;
    canvas.style.cursor = box < 0 ? "" : "pointer";
    tooltip.hidden = box < 0;
    if (box < 0) return;
    tooltip.textContent = describe(box).join("\n");
    const below = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
    tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${Math.max(4, below ? event.clientY + 18 : event.clientY - tooltip.offsetHeight - 10)}px`;
  };
  canvas.onmouseleave = () => (([hovered, tooltip.hidden] = [-1, true]), requestDraw());
  canvas.onclick = (/** @type {MouseEvent} */ event) => boxAt(event) >= 0 && zoom(boxAt(event));
  viewport.onscroll = viewport.onfocus = viewport.onblur = requestDraw;
  search.oninput = find;
  element("reset").onclick = () => (zoom(0), viewport.focus());
  element("flip").onclick = () => ((hanging = !hanging), zoom(zoomed));
  element("widths").onchange = () => show(graph);
  document.onkeydown = onKey;
  window.onresize = () => zoom(zoomed);
  new ResizeObserver(requestDraw).observe(viewport);
  hanging = graph.hanging || graph.befores !== null;
  show(graph);
  if (!graph.befores) viewport.focus();
}

if (graphs.length) start();

// Draws the charts, their time axis, and the windows of the findings.

const SVG = "http://www.w3.org/2000/svg";
/** The width and height of a chart, in its own units. Firefox stretches a dot if they are few. */
const PLOT = 1000;
/** As many as `timeline.css` has. */
const SERIES_COLOURS = 5;
const LEAST_TICK_PIXELS = 64;
/** Seconds between ticks, from a second to a day. Outside those, powers of ten do. */
const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
/** A line with readings in fewer of its slots than this shows each as a dot. */
const SPARSE_SHARE = 0.25;
/** The numbers of findings that start within this share of the axis are set side by side. */
const CROWDED_SHARE = 0.03;

/** @type {Record<string, (value: number) => string>} */
const SCALES = {
  Fraction: (value) => (value > 0 && value < 0.001 ? "< 0.1%" : percent(value, 1, value < 0.1 ? 1 : 0)),
  Bytes: (value) => spell(value, "bytes"),
  BytesPerSecond: (value) => `${spell(value, "bytes")}/s`,
  Nanoseconds: (value) => spell(value, "nanoseconds"),
  Count: threeDigits,
  CountPerSecond: (value) => `${threeDigits(value)}/s`,
};

/** @type {Record<string, number>} A chart is at least this high, so that next to nothing does not look like a spike. */
const LEAST_TOPS = { Fraction: 0.1, Count: 1, CountPerSecond: 1 };

/** @type {(at: number) => string} */
const seriesColour = (at) => `var(--series-${at % SERIES_COLOURS})`;

/** A place on the axis, for a style. @type {(timeline: Timeline, seconds: number) => string} */
const along = (timeline, seconds) => percent(clamp(seconds, 0, timeline.length), timeline.length);

/** @param {HTMLElement} box @param {Timeline} timeline @param {number} from @param {number} to */
function placeOnAxis(box, timeline, from, to) {
  Object.assign(box.style, { left: along(timeline, from), width: along(timeline, Math.min(to, timeline.length) - Math.max(from, 0)) });
}

/** @param {string} tag @param {Record<string, string>} attributes */
function makeSvg(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** A level, such as the heap's, lasts from one reading to the next. A duration is only of its own slot. @type {(scale: string) => boolean} */
const isLevel = (scale) => scale !== "Nanoseconds";

/** The points of a line, in runs that are joined up. @param {Timeline} timeline @param {Line} line @param {string} scale @param {number} top */
function runsOf(timeline, { values }, scale, top) {
  /** @type {number[][][]} */
  const runs = [[]];
  values.forEach((value, slot) => {
    const middle = (secondsAt(timeline, slot) + secondsAt(timeline, slot + 1)) / 2 / (timeline.length || 1);
    if (value !== null) runs[runs.length - 1].push([PLOT * middle, PLOT * (1 - value / top)]);
    else if (!isLevel(scale)) runs.push([]);
  });
  return runs.filter((run) => run.length > 0);
}

/** Only the first line is filled, since fills on top of each other turn grey. @param {number[][][]} runs @param {number} slots @param {number} at */
function linePaths(runs, slots, at) {
  const isSparse = runs.flat().length < SPARSE_SHARE * slots;
  const shapes = {
    area: at === 0 ? runs.map((run) => `M${run[0][0]},${PLOT}L${run.join("L")}V${PLOT}Z`) : [],
    line: runs.map((run) => `M${run.join("L")}`),
    dots: runs.flatMap((run) => (isSparse || run.length === 1 ? run.map((point) => `M${point}h0`) : [])),
  };
  return Object.entries(shapes).map(([name, parts]) => makeSvg("path", { class: name, d: parts.join(""), style: `color: ${seriesColour(at)}` }));
}

/** @param {Timeline} timeline @param {Chart} chart */
function chartRow(timeline, { label, scale, lines }) {
  const peak = Math.max(0, ...lines.map((line) => Math.max(...line.values.map((value) => value ?? 0))));
  const top = Math.max(peak, LEAST_TOPS[scale] ?? 0) || 1;
  const summary = peak > 0 ? `peak ${SCALES[scale](peak)}` : "none";
  const svg = makeSvg("svg", { viewBox: `0 0 ${PLOT} ${PLOT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${label}: ${summary}` });
  // The first line matters most, so it is drawn last.
  svg.append(...lines.map((line, at) => linePaths(runsOf(timeline, line, scale, top), timeline.slots, at)).reverse().flat());
  const key = lines.length > 1 ? [make("div", "key", ...lines.flatMap((line, at) => [swatch(seriesColour(at)), line.label]))] : [];
  const name = Object.assign(make("div", "label", make("b", "", label), make("small", "", summary)), { title: label });
  return make("div", key.length ? "chart keyed" : "chart", name, make("div", "plot", svg, ...key));
}

/** @param {Timeline} timeline */
function showAxis(timeline) {
  const least = (timeline.length * LEAST_TICK_PIXELS) / element("axis").clientWidth;
  if (!(least > 0 && least < Infinity)) return;
  const decimal = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least)));
  const step = [...(least > 1 ? TICK_STEPS : []), ...decimal].find((candidate) => candidate >= least) ?? least;
  // The last tick needs room for its text.
  const ticks = Array.from({ length: Math.ceil((timeline.length - least / 2) / step) }, (_, at) => {
    const tick = make("span", "", spellOffset(at * step, step));
    tick.style.left = along(timeline, at * step);
    return tick;
  });
  element("axis").replaceChildren(...ticks);
}

/** Marks each finding's episodes on the charts, and names the longest in the link of its card. @param {Timeline} timeline */
function showBands(timeline) {
  timeline.marks.forEach(({ problem, window, episodes }, at) => {
    const link = /** @type {HTMLAnchorElement | null} */ (element("cards").children[at].querySelector("summary a"));
    const span = window ?? episodes[0];
    if (!span || !link) return;
    if (window) link.textContent = spellSpan(timeline, ...window);
    const tag = Object.assign(make("a", "tag jump", String(at + 1)), { href: link.hash, tabIndex: -1, draggable: false });
    tag.title = link.parentElement?.querySelector(".title")?.textContent ?? "";
    const band = make("div", `band ${problem ? "problem" : "note"}`, tag);
    const crowd = timeline.marks.slice(0, at).filter((other) => other.window && Math.abs(other.window[0] - span[0]) < CROWDED_SHARE * timeline.length);
    band.style.setProperty("--nudge", String(span[0] < timeline.length / 2 ? crowd.length : -1 - crowd.length));
    placeOnAxis(band, timeline, ...span);
    element("bands").append(band);
    for (const episode of episodes.filter(([from]) => from !== span[0])) {
      const repeat = make("div", band.className);
      placeOnAxis(repeat, timeline, ...episode);
      element("bands").append(repeat);
    }
  });
}

/** @type {(timeline: Timeline, from: number, to: number) => string} */
const spellSpan = ({ step }, from, to) => `${spellOffset(from, step)} to ${spellOffset(to, step)}`;

/** What all charts show for a slot, line by line. @param {Timeline} timeline @param {number} slot */
function readingsAt(timeline, slot) {
  const seconds = secondsAt(timeline, slot);
  const clock = new Date(timeline.start + 1000 * seconds).toISOString().replace(/.*T|\..*/g, "") + " UTC";
  const readings = timeline.charts.flatMap(({ label, scale, lines }) => {
    const figures = lines.flatMap((line) => {
      const value = line.values.slice(isLevel(scale) ? 0 : slot, slot + 1).filter((reading) => reading !== null).pop();
      return value === undefined ? [] : [(lines.length > 1 ? `${line.label} ` : "") + SCALES[scale](value)];
    });
    return figures.length ? [`${label}: ${figures.join(", ")}`] : [];
  });
  return [`${spellOffset(seconds, timeline.step)} · ${clock}`, ...readings];
}

/** @param {Timeline} timeline */
function showCharts(timeline) {
  element("charts").replaceChildren(...timeline.charts.map((chart) => chartRow(timeline, chart)));
  showBands(timeline);
  new ResizeObserver(() => showAxis(timeline)).observe(element("axis"));
}

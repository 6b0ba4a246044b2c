// Draws the lanes of the threads. Only those in sight are drawn.

/** As in `timeline.css`. */
const LANE = 16;
/** A column of a lane is about this wide. */
const COLUMN_PIXELS = 3;
const UNCHOSEN_OPACITY = 0.3;

const lanesView = { list: /** @type {Lane[]} */ ([]), isDrawRequested: false };
const cachedLanes = cached(listLanes);
/** By lane. It is made anew for other lanes or another width. */
const occupancies = cached((/** @type {Lane[]} */ list, /** @type {number} */ columns) => ({ columns, byLane: list.map(() => new Float64Array()) }));

/** @type {(timeline: Timeline, lane: Lane) => boolean} */
const canOpen = (timeline, lane) => lane.isGroup && timeline.lanes.groups[lane.group].size > 1;

/** The state that shows what these lanes, and those between them, did. @type {(one: Lane, other: Lane) => Partial<State>} */
const choosingLanes = (one, other) => ({
  threads: `${Math.min(one.first, other.first)}-${Math.max(one.end, other.end) - 1}`,
  ...(state.threads ? {} : { tab: threadTime()?.label ?? "", zoom: "", find: "", by: "" }),
});

/** @param {Timeline} timeline @param {Lane} lane */
function laneLabel(timeline, lane) {
  const name = Object.assign(make("button", "name", make("bdi", "", lane.label)), { title: lane.label });
  name.onclick = () => go(state.threads === `${lane.first}-${lane.end - 1}` ? { threads: "" } : choosingLanes(lane, lane));
  if (!canOpen(timeline, lane)) return make("div", lane.isGroup ? "lane" : "lane thread", name);
  const [open, group] = [state.open.split(".").filter(Boolean), String(lane.group)];
  const opener = make("button", "opener", String(lane.end - lane.first));
  Object.assign(opener, { ariaLabel: `Threads of ${lane.label}`, ariaExpanded: String(open.includes(group)) });
  opener.onclick = () => go({ open: (open.includes(group) ? open.filter((other) => other !== group) : [...open, group]).join(".") });
  return make("div", "lane", opener, name);
}

/** @param {Timeline} timeline */
function showLanes(timeline) {
  const [list, names] = [threadTime() ? cachedLanes(timeline.lanes, state.open) : [], element("names")];
  element("lanes").hidden = element("states").hidden = list.length === 0;
  if (list !== lanesView.list) {
    const focused = [...names.children].findIndex((label) => label.contains(document.activeElement));
    names.replaceChildren(...list.map((lane) => laneLabel(timeline, lane)));
    names.children[focused]?.querySelector("button")?.focus({ preventScroll: true });
    lanesView.list = list;
  }
  requestLanes(timeline);
}

/** @param {Timeline} timeline */
function requestLanes(timeline) {
  if (!lanesView.isDrawRequested && lanesView.list.length) requestAnimationFrame(() => drawLanes(timeline));
  lanesView.isDrawRequested = lanesView.list.length > 0;
}

/** @param {Timeline} timeline */
function drawLanes(timeline) {
  lanesView.isDrawRequested = false;
  const [strips, names] = [/** @type {HTMLCanvasElement} */ (element("strips")), element("names")];
  const { clientWidth: width, clientHeight: height } = strips;
  Object.assign(strips, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  const brush = /** @type {CanvasRenderingContext2D} */ (strips.getContext("2d"));
  brush.scale(1, devicePixelRatio);
  const { columns, byLane } = occupancies(lanesView.list, Math.max(1, Math.round(width / COLUMN_PIXELS)));
  const [samples, chosen] = [/** @type {Samples} */ (threadTime()?.samples), threadsIn(state.threads)];
  for (let row = Math.floor(names.scrollTop / LANE); row < lanesView.list.length && row * LANE < names.scrollTop + height; row++) {
    const lane = lanesView.list[row];
    const isChosen = !chosen || (lane.first < chosen.end && chosen.first < lane.end);
    names.children[row].querySelectorAll(".name").forEach((name) => press(name, Boolean(chosen) && isChosen));
    if (byLane[row].length === 0) byLane[row] = occupancyOf(timeline, samples, lane, columns);
    brush.globalAlpha = isChosen ? 1 : UNCHOSEN_OPACITY;
    paintLane(brush, byLane[row], capacityOf(timeline, lane, byLane[row]), (row + 1) * LANE - names.scrollTop - 1);
  }
  brush.fillStyle = STATES[stateNumber("stopped")][1];
  timeline.pauses.forEach((share, slot) => {
    const [left, right] = [slot, slot + 1].map((edge) => Math.round((strips.width * secondsAt(timeline, edge)) / timeline.length));
    brush.globalAlpha = share ?? 0;
    brush.fillRect(left, 0, right - left, height);
  });
}

/** The number of threads that fill a lane's height. @param {Timeline} timeline @param {Lane} lane @param {Float64Array} occupancy */
function capacityOf(timeline, lane, occupancy) {
  let peak = 0;
  for (let at = 0; at < occupancy.length; at += STATES.length) peak = Math.max(peak, occupancy.subarray(at, at + STATES.length).reduce((a, b) => a + b));
  return lane.isGroup ? Math.max(1, timeline.lanes.groups[lane.group].alive, Math.min(peak, lane.end - lane.first)) : 1;
}

/** @param {CanvasRenderingContext2D} brush @param {Float64Array} occupancy @param {number} capacity @param {number} bottom */
function paintLane(brush, occupancy, capacity, bottom) {
  const columns = occupancy.length / STATES.length;
  for (let column = 0; column < columns; column++) {
    const [left, right] = [column, column + 1].map((edge) => Math.round((brush.canvas.width * edge) / columns));
    const threads = occupancy.subarray(column * STATES.length, (column + 1) * STATES.length);
    const scale = (LANE - 2) / Math.max(capacity, threads.reduce((a, b) => a + b));
    for (let at = 0, top = bottom; at < STATES.length; at++) {
      if (threads[at] * scale < LEAST_PIXELS / 4) continue;
      brush.fillStyle = STATES[at][1];
      brush.fillRect(left, (top -= threads[at] * scale), right - left, threads[at] * scale);
    }
  }
}

/** The lane at a height in the window. With `isClamped`, it is the nearest in sight. @param {number} y */
function laneAt(y, isClamped = false) {
  const { top, height } = element("names").getBoundingClientRect();
  const down = isClamped ? clamp(y - top, 0, height - 1) : y - top;
  return down >= 0 && down < height ? lanesView.list[Math.floor((down + element("names").scrollTop) / LANE)] : undefined;
}

/** @param {Timeline} timeline */
function listenToLanes(timeline) {
  const names = element("names");
  element("states").append(...STATES.flatMap(([name, colour]) => [swatch(colour), name]), " · blank: not recorded");
  names.onscroll = () => (hideCursor(), requestLanes(timeline));
  new ResizeObserver(() => requestLanes(timeline)).observe(element("strips"));
  // The brush lies over the lanes.
  element("brush").onwheel = (event) => {
    const before = names.scrollTop;
    if (laneAt(event.clientY) && !event.ctrlKey) names.scrollTop += event.deltaY * (event.deltaMode ? LANE : 1);
    if (names.scrollTop !== before) event.preventDefault();
  };
  /** @type {(lane: Element | null | undefined) => void} */
  const focus = (lane) => lane?.querySelector("button")?.focus();
  names.onkeydown = (event) => {
    const lane = document.activeElement?.parentElement;
    onKey(event, { ArrowUp: () => focus(lane?.previousElementSibling), ArrowDown: () => focus(lane?.nextElementSibling) });
  };
  const chosen = threadsIn(state.threads);
  const first = lanesView.list.findIndex((lane) => lane.first === chosen?.first && lane.end <= chosen.end);
  names.scrollTop = (first - 1) * LANE;
}

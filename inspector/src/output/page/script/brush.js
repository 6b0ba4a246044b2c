// Choosing a range of time on the charts, with the mouse, a finger or the keys.

/** A pointer that moves less than this has clicked. */
const DRAG_PIXELS = 4;
/** A finger that moves up or down by this much, before it has moved twice as far sideways, scrolls. */
const TOUCH_PIXELS = 8;
/** A drag that starts this near an end of the range moves that end. */
const HANDLE_PIXELS = 6;
/** An arrow key moves by this share of the recording, and Page Up or Down by that. */
const ARROW_SHARE = 0.01;
const PAGE_SHARE = 0.1;
/** If the graph takes longer than this to follow a drag, it waits for a pause of that long. */
const SMOOTH_MILLISECONDS = 40;
const PAUSE_MILLISECONDS = 120;

/** @param {Timeline} timeline */
function showRange(timeline) {
  const slots = chosenSlots(timeline);
  const threads = threadsIn(state.threads);
  element("selection").hidden = control("against").disabled = !slots;
  control("whole").disabled = !slots && !threads;
  element("chosen").hidden = !threads;
  element("chosen").textContent = `${threads && threads.end - threads.first > 1 ? `${threads.end - threads.first} threads` : (timeline.lanes.threads[threads?.first ?? 0] ?? "no thread")} ✕`;
  timeline.charts.forEach(({ label }, at) => element("charts").children[at].classList.toggle("pointed", label === state.chart));
  showLanes(timeline);
  element("against").hidden = profiles.length === 0;
  press(element("against"), Boolean(slots && state.against));
  element("range").classList.toggle("chosen", Boolean(slots));
  element("range").textContent = "Drag over the charts or the threads to choose a range";
  if (!slots) return;
  const [from, to] = [secondsAt(timeline, slots.first), secondsAt(timeline, slots.end)];
  element("range").textContent = spellSpan(timeline, from, to);
  placeOnAxis(element("selection"), timeline, from, to);
}

const clearRange = () => go({ from: "", to: "", against: "", threads: "" });

/** Puts a line on the charts, with the readings beside it. @param {Timeline} timeline @param {number} seconds @param {number} y */
function showCursor(timeline, seconds, y) {
  const cursor = element("cursor");
  cursor.hidden = false;
  cursor.style.left = along(timeline, seconds);
  const [time, ...readings] = readingsAt(timeline, clamp(Math.floor(seconds / timeline.step + ON_THE_EDGE), 0, timeline.slots - 1));
  const lane = laneAt(y);
  const [from, to] = [-1, 1].map((side) => ((seconds + (side * COLUMN_PIXELS * timeline.length) / element("brush").clientWidth / 2) * timeline.parts) / timeline.step);
  const lines = lane ? [lane.label, ...doingsAt(timeline, lane, from, to)] : readings;
  showTooltip([make("b", "", time), ["", ...lines].join("\n")], cursor.getBoundingClientRect().left, y);
}

function hideCursor() {
  element("cursor").hidden = true;
  hideTooltip();
}

/** The state for the slots between two of their edges, in either order. @type {(timeline: Timeline, one: number, other: number) => Partial<State>} */
const between = (timeline, one, other) => choosing(timeline, { first: Math.min(one, other), end: Math.max(one, other) });

const following = { timer: 0, milliseconds: 0 };

/** The range follows the pointer at once, and the graph as soon as it can. @param {Timeline} timeline @param {Partial<State>} range */
function follow(timeline, range) {
  state = { ...state, ...range };
  showRange(timeline);
  clearTimeout(following.timer);
  following.timer = setTimeout(() => {
    const [began, before] = [performance.now(), view.tree];
    render();
    if (view.tree !== before) following.milliseconds = performance.now() - began;
  }, following.milliseconds > SMOOTH_MILLISECONDS ? PAUSE_MILLISECONDS : 0);
}

/** @param {Timeline} timeline */
function listenToDrags(timeline) {
  const brush = element("brush");
  /** @type {{x: number, y: number, anchor: number, lane: Lane | undefined, before: State, hasMoved: boolean} | null} The anchor is the edge of a slot. */
  let drag = null;
  /** @type {(event: PointerEvent) => number} */
  const secondsOf = (event) => clamp((event.clientX - brush.getBoundingClientRect().left) / brush.clientWidth, 0, 1) * timeline.length;
  /** @type {(event: PointerEvent) => number} */
  const edgeOf = (event) => (secondsOf(event) < timeline.length ? Math.round(secondsOf(event) / timeline.step) : timeline.slots);
  /** @type {(event: PointerEvent) => number | undefined} The other end of the range, if the pointer is on one. */
  const farEnd = (event) => {
    const slots = chosenSlots(timeline);
    /** @type {(edge: number) => boolean} */
    const isNear = (edge) => Math.abs(secondsAt(timeline, edge) - secondsOf(event)) * brush.clientWidth < HANDLE_PIXELS * timeline.length;
    return slots && isNear(slots.end) ? slots.first : slots && isNear(slots.first) ? slots.end : undefined;
  };
  brush.onpointerdown = (event) => {
    if (event.button !== 0 || event.target instanceof HTMLAnchorElement) return;
    const [anchor, lane] = [farEnd(event) ?? edgeOf(event), farEnd(event) === undefined ? laneAt(event.clientY) : undefined];
    drag = { x: event.clientX, y: event.clientY, anchor, lane, before: state, hasMoved: false };
    brush.setPointerCapture(event.pointerId);
  };
  brush.onpointermove = (event) => {
    if (!drag) brush.style.cursor = farEnd(event) === undefined ? "" : "ew-resize";
    if (drag && !drag.hasMoved) {
      const [across, down] = [Math.abs(event.clientX - drag.x), Math.abs(event.clientY - drag.y)];
      const isTouch = event.pointerType === "touch";
      drag.hasMoved = isTouch ? across >= 2 * Math.max(down, TOUCH_PIXELS) : Math.max(across, drag.lane ? down : 0) >= DRAG_PIXELS;
      if (isTouch && !drag.hasMoved && down >= TOUCH_PIXELS) drag = null;
      if (isTouch && !drag?.hasMoved) return;
    }
    if (!drag?.hasMoved) return showCursor(timeline, secondsOf(event), event.clientY);
    hideCursor();
    // Straight down the lanes, it chooses threads alone.
    const { from, to } = Math.abs(event.clientX - drag.x) < DRAG_PIXELS ? drag.before : between(timeline, drag.anchor, edgeOf(event));
    follow(timeline, { from, to, ...(drag.lane && choosingLanes(drag.lane, laneAt(event.clientY, true) ?? drag.lane)) });
  };
  brush.onpointerup = brush.onpointercancel = (event) => {
    const slots = chosenSlots(timeline);
    const isOutside = slots && (edgeOf(event) < slots.first || edgeOf(event) > slots.end);
    if (drag && event.type === "pointercancel") go(drag.before, "none");
    else if (drag?.hasMoved) go({});
    // A tap is how a finger reads the charts, so it leaves the range alone.
    else if (drag && event.pointerType === "mouse" && isOutside) clearRange();
    else if (drag) showCursor(timeline, secondsOf(event), event.clientY);
    drag = null;
  };
  brush.onpointerleave = (event) => event.pointerType !== "touch" && hideCursor();
}

/** As in a text: the keys move a cursor, and with Shift they select. @param {Timeline} timeline */
function listenToRangeKeys(timeline) {
  const brush = element("brush");
  let [edge, anchor] = [0, 0];
  /** @type {(share: number) => number} */
  const stride = (share) => Math.max(1, Math.round(share * timeline.slots));
  brush.onkeydown = (event) => {
    const slots = chosenSlots(timeline);
    // The range may have been chosen in another way since the last key.
    const isOurs = slots?.first === Math.min(edge, anchor) && slots.end === Math.max(edge, anchor);
    if (slots && !isOurs && (edge !== anchor || edge === 0)) [anchor, edge] = [slots.first, slots.end];
    /** @type {(step: number) => () => void} */
    const move = (step) => () => {
      const isNew = edge === anchor;
      edge = clamp(edge + step, 0, timeline.slots);
      if (event.shiftKey) go(between(timeline, anchor, edge), isNew ? "push" : "replace");
      else anchor = edge;
      showCursor(timeline, secondsAt(timeline, edge), brush.getBoundingClientRect().top);
    };
    onKey(event, {
      ArrowLeft: move(-stride(ARROW_SHARE)),
      ArrowRight: move(stride(ARROW_SHARE)),
      PageUp: move(-stride(PAGE_SHARE)),
      PageDown: move(stride(PAGE_SHARE)),
      Home: move(-timeline.slots),
      End: move(timeline.slots),
      Escape: () => ((anchor = edge), clearRange()),
    });
  };
  brush.onblur = hideCursor;
}

/** @param {Timeline} timeline */
function listenToCharts(timeline) {
  listenToDrags(timeline);
  listenToRangeKeys(timeline);
  listenToLanes(timeline);
  element("chosen").onclick = () => (go({ threads: "" }), element("brush").focus());
  addEventListener("scroll", () => element("cursor").hidden || hideCursor());
  element("whole").onclick = () => (clearRange(), element("brush").focus());
  element("against").onclick = () => go({ against: toggled(state.against) });
}

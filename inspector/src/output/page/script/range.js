// The cost of some threads within a range of time, alone or against the rest of the recording.

/**
 * As `timeline.rs` writes it.
 * @typedef {{label: string, values: (number | null)[]}} Line
 * @typedef {{label: string, scale: string, lines: Line[]}} Chart
 * @typedef {{problem: boolean, window: [number, number] | null, episodes: [number, number][]}} Band
 * @typedef {{groups: {name: string, size: number, alive: number}[], threads: string[], routes: string[]}} Lanes
 * @typedef {{start: number, step: number, length: number, slots: number, parts: number}} Axis
 * @typedef {Axis & {charts: Chart[], pauses: (number | null)[], lanes: Lanes, marks: Band[], first: string | null}} Timeline
 *
 * From the slot `first` up to `end`. Threads are chosen in the same way.
 * @typedef {{first: number, end: number}} Slots
 */

/** A method's rate has changed if it differs by this many standard errors, */
const SURE_ERRORS = 3;
/** and by this share of the total. */
const LEAST_CHANGE = 0.02;
/** Times in the URL are rounded, so one this near the edge of a slot, in slots, is on it. */
const ON_THE_EDGE = 0.01;
const DIGITS_IN_URL = 7;

/** @type {(timeline: Timeline, slot: number) => number} */
const secondsAt = (timeline, slot) => Math.min(slot * timeline.step, timeline.length);

/** The slots that the state chooses, or null for all. @param {Timeline} timeline @returns {Slots | null} */
function chosenSlots({ step, slots }) {
  const [from, to] = [Number(state.from || 0), Number(state.to || Infinity)];
  if (!(from <= to)) return null;
  const first = clamp(Math.floor(from / step + ON_THE_EDGE), 0, slots - 1);
  const end = clamp(Math.ceil(to / step - ON_THE_EDGE), first + 1, slots);
  return end - first < slots ? { first, end } : null;
}

/** The state that chooses these slots. @param {Timeline} timeline @param {Slots} slots */
function choosing({ step }, { first, end }) {
  const [from, to] = [first, end].map((slot) => String(Number((slot * step).toPrecision(DIGITS_IN_URL))));
  return { from, to };
}

/** Null for all. @param {string} text As in the state. @returns {Slots | null} */
function threadsIn(text) {
  const [, first, last] = /^(\d+)-(\d+)$/.exec(text) ?? [];
  return first ? { first: Number(first), end: Number(last) + 1 } : null;
}

/** @type {(thread: number | null, chosen: Slots | null) => boolean} */
const isAmong = (thread, chosen) => !chosen || (thread !== null && chosen.first <= thread && thread < chosen.end);

/** The share of a sample that lies between two times, in parts of slots. @param {Samples} samples @param {number} at @param {number} from @param {number} to */
function shareOf({ starts, lengths }, at, from, to) {
  const [start, length] = [starts[at], lengths[at]];
  return length ? Math.max(0, Math.min(start + length, to) - Math.max(start, from)) / length : Number(from <= start && start < to);
}

/**
 * @param {Profile} profile @param {Timeline} timeline @param {number} first @param {number} end
 * @param {string} threads As in the state. @param {boolean} againstRest @returns {Weights}
 */
function weighRange(profile, timeline, first, end, threads, againstRest) {
  const [samples, chosen] = [/** @type {Samples} */ (profile.samples), threadsIn(threads)];
  const { boxes, values } = samples;
  const [own, rest] = [0, 1].map(() => new Float64Array(profile.shape.depths.length));
  for (let sample = 0; sample < boxes.length; sample++) {
    if (!isAmong(samples.threads[sample], chosen)) continue;
    const share = shareOf(samples, sample, first * timeline.parts, end * timeline.parts);
    own[boxes[sample]] += share * values[sample];
    rest[boxes[sample]] += (1 - share) * values[sample];
  }
  if (!againstRest) return { own, before: null, blames: new Map(), isRate: false };
  const inside = secondsAt(timeline, end) - secondsAt(timeline, first);
  const outside = timeline.length - inside;
  const blames = blamesOf(profile, timeline, own, inside, rest, outside);
  for (let box = 0; box < own.length; box++) {
    own[box] /= inside;
    rest[box] /= outside;
  }
  return { own, before: rest, blames, isRate: true };
}

/** By name, the sum of the squares of its samples, which is the variance that sampling gives to its cost. A long wait counts once in each slot. */
const spreadOf = cached((/** @type {Profile} */ profile, /** @type {number} */ parts) => {
  const { boxes, values, lengths } = /** @type {Samples} */ (profile.samples);
  const [owners, squares] = [ownersOf(profile, "blame"), new Float64Array(profile.shape.depths.length)];
  boxes.forEach((box, sample) => (squares[box] += values[sample] ** 2 / Math.max(1, lengths[sample] / parts)));
  return { owners, squares: ownCosts(profile, owners, squares) };
});

/**
 * The methods whose rate differs by more than chance.
 * @param {Profile} profile @param {Timeline} timeline @param {Float64Array} own @param {number} inside Its seconds.
 * @param {Float64Array} rest @param {number} outside Its seconds.
 */
function blamesOf(profile, timeline, own, inside, rest, outside) {
  const { owners, squares } = spreadOf(profile, timeline.parts);
  const [within, without] = [own, rest].map((costs) => ownCosts(profile, owners, costs));
  /** @type {(costs: Float64Array) => number} */
  const sum = (costs) => costs.reduce((a, b) => a + b, 0);
  const least = LEAST_CHANGE * Math.max(sum(within) / inside, sum(without) / outside);
  /** @type {Map<number, number>} */
  const blames = new Map();
  squares.forEach((square, name) => {
    const change = within[name] / inside - without[name] / outside;
    const error = Math.sqrt(square / (inside * outside));
    // In a short range one sample is a high rate, and proves nothing.
    const oneSample = square / (within[name] + without[name]) / Math.min(inside, outside);
    if (Math.abs(change) >= Math.max(least, SURE_ERRORS * error + oneSample)) blames.set(name, Math.sign(change));
  });
  return blames;
}

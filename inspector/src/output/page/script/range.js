// The cost within a range of time, alone or against the rest of the recording.

/**
 * As `timeline.rs` writes it.
 * @typedef {{label: string, values: (number | null)[]}} Line
 * @typedef {{label: string, scale: string, lines: Line[]}} Chart
 * @typedef {{problem: boolean, window: [number, number] | null, episodes: [number, number][]}} Band
 * @typedef {{start: number, step: number, length: number, slots: number, charts: Chart[], marks: Band[], first: number}} Timeline
 *
 * From the slot `first` up to `end`.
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

/** @param {Profile} profile @param {Timeline} timeline @param {number} first @param {number} end @param {boolean} againstRest @returns {Weights} */
function weighRange(profile, timeline, first, end, againstRest) {
  const { boxes, slots, values } = /** @type {Samples} */ (profile.samples);
  const [own, rest] = [0, 1].map(() => new Float64Array(profile.shape.depths.length));
  for (let sample = 0; sample < boxes.length; sample++) {
    (first <= slots[sample] && slots[sample] < end ? own : rest)[boxes[sample]] += values[sample];
  }
  if (!againstRest) return { own, before: null, blames: new Map(), isRate: false };
  const inside = secondsAt(timeline, end) - secondsAt(timeline, first);
  const outside = timeline.length - inside;
  const blames = blamesOf(profile, own, inside, rest, outside);
  for (let box = 0; box < own.length; box++) {
    own[box] /= inside;
    rest[box] /= outside;
  }
  return { own, before: rest, blames, isRate: true };
}

/** By name, the sum of the squares of its samples, which is the variance that sampling gives to its cost. */
const spreadOf = cached((/** @type {Profile} */ profile) => {
  const { boxes, values } = /** @type {Samples} */ (profile.samples);
  const [owners, squares] = [ownersOf(profile, "blame"), new Float64Array(profile.shape.depths.length)];
  boxes.forEach((box, sample) => (squares[box] += values[sample] ** 2));
  return { owners, squares: ownCosts(profile, owners, squares) };
});

/**
 * The methods whose rate differs by more than chance.
 * @param {Profile} profile @param {Float64Array} own @param {number} inside Its seconds.
 * @param {Float64Array} rest @param {number} outside Its seconds.
 */
function blamesOf(profile, own, inside, rest, outside) {
  const { owners, squares } = spreadOf(profile);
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

// What the threads of a lane did: the seconds in each state, and the stack at a moment.

/** In the order in which they are stacked. @type {[string, string][]} */
const STATES = [["running", "#2da160"], ["io", "#2f7de1"], ["lock", "#e5484d"], ["waiting", "#f0a32f"], ["stopped", "#9a62dd"], ["idle", "#8a929b40"]];
const IDLE = STATES.length - 1;
const NANOSECONDS = 1e9;
/** The frames of a tooltip. */
const FRAMES_TOLD = 8;

/** @typedef {Slots & {label: string, group: number, isGroup: boolean}} Lane Its threads are from `first` up to `end`. */

/** The one profile whose samples have states. @type {() => Profile | undefined} */
const threadTime = () => profiles.find(({ samples }) => samples?.states[0]);

/** @type {(name: string | null) => number} */
const stateNumber = (name) => STATES.findIndex(([known]) => known === name);

/** Each group, and under those that are open their threads. @param {Lanes} lanes @param {string} open As in the state. @returns {Lane[]} */
function listLanes({ groups, threads }, open) {
  let end = 0;
  return groups.flatMap(({ name, size }, group) => {
    const first = (end += size) - size;
    const shown = size > 1 && open.split(".").includes(String(group)) ? threads.slice(first, end) : [];
    const own = shown.map((label, at) => ({ label, group, isGroup: false, first: first + at, end: first + at + 1 }));
    return [{ label: size > 1 ? name : threads[first], group, isGroup: true, first, end }, ...own];
  });
}

/** By thread, the positions of its samples. */
const samplesByThread = cached((/** @type {Samples} */ samples) => {
  /** @type {number[][]} */
  const lists = [];
  samples.threads.forEach((thread, at) => thread !== null && (lists[thread] ??= []).push(at));
  return lists;
});

/**
 * Calls `visit` with each sample of a lane, and its start and end in parts of slots. One that stands for more time than it
 * lasted is drawn around its moment.
 * @param {Timeline} timeline @param {Samples} samples @param {Lane} lane @param {(sample: number, from: number, to: number) => void} visit
 */
function eachOfLane({ step, parts }, samples, { first, end }, visit) {
  const { starts, lengths, values } = samples;
  for (const sample of samplesByThread(samples).slice(first, end).flat()) {
    const more = Math.max(0, ((values[sample] / NANOSECONDS) * parts) / step - lengths[sample] - (lengths[sample] ? 1 : 0)) / 2;
    const middle = lengths[sample] ? 0 : 0.5;
    visit(sample, starts[sample] + middle - more, starts[sample] + lengths[sample] + middle + more);
  }
}

/**
 * For each of `columns` equal stretches of the axis, the mean number of the lane's threads in each state.
 * @param {Timeline} timeline @param {Samples} samples @param {Lane} lane @param {number} columns
 */
function occupancyOf(timeline, samples, lane, columns) {
  const [sums, scale] = [new Float64Array((columns + 2) * STATES.length), (columns * timeline.step) / timeline.parts / timeline.length];
  // Each sample adds a step up and a step down, so that a long one costs no more than a short one.
  /** @type {(column: number, state: number, rise: number) => void} */
  const step = (column, state, rise) => {
    const [whole, part] = [Math.floor(column), column % 1];
    sums[whole * STATES.length + state] += rise * (1 - part);
    sums[(whole + 1) * STATES.length + state] += rise * part;
  };
  eachOfLane(timeline, samples, lane, (sample, from, to) => {
    const threads = ((samples.values[sample] / NANOSECONDS) * timeline.parts) / timeline.step / (to - from);
    step(clamp(from * scale, 0, columns), stateNumber(samples.states[sample]), threads);
    step(clamp(to * scale, 0, columns), stateNumber(samples.states[sample]), -threads);
  });
  for (let at = STATES.length; at < sums.length; at++) sums[at] += sums[at - STATES.length];
  return sums.subarray(0, columns * STATES.length);
}

/** The frames from the innermost of the application's, after the call that it made. @param {Profile} profile @param {number} tip */
function framesAt({ shape: { frames, parents }, names, colours, isClass }, tip) {
  const stack = [];
  for (let box = tip; box > ROOT; box = parents[box]) stack.push(frames[box]);
  const subject = isClass[stack[0]] ? [`on ${clipped(names[/** @type {number} */ (stack.shift())])}`] : [];
  const skipped = Math.max(0, stack.findIndex((frame) => colours[frame] === APPLICATION) - 2);
  const lines = stack.map((frame) => `  ${withoutPackage(names[frame])}`);
  if (skipped > 1) lines.splice(1, skipped, "  …");
  return [...subject, ...lines.slice(0, FRAMES_TOLD)];
}

/** What a lane's threads mostly did between two times, in lines. @param {Timeline} timeline @param {Lane} lane @param {number} from @param {number} to In parts of slots. */
function doingsAt(timeline, lane, from, to) {
  const profile = /** @type {Profile} */ (threadTime());
  const samples = /** @type {Samples} */ (profile.samples);
  /** @type {[number[], Map<number, {sample: number, weight: number}>]} */
  const [byState, byBox] = [STATES.map(() => 0), new Map()];
  eachOfLane(timeline, samples, lane, (sample, start, end) => {
    const weight = (samples.values[sample] * Math.max(0, Math.min(end, to) - Math.max(start, from))) / (end - start);
    if (!(weight > 0)) return;
    byState[stateNumber(samples.states[sample])] += weight;
    const known = byBox.get(samples.boxes[sample]);
    byBox.set(samples.boxes[sample], { sample: known && samples.owners[sample] === null ? known.sample : sample, weight: weight + (known?.weight ?? 0) });
  });
  if (byBox.size === 0) return ["Nothing was recorded here."];
  // Of a group, those at work matter, however many are idle.
  /** @type {(sample: number) => number} */
  const rank = (sample) => Number(lane.end - lane.first > 1 && stateNumber(samples.states[sample]) !== IDLE);
  const [{ sample }] = [...byBox.values()].sort((a, b) => rank(b.sample) - rank(a.sample) || b.weight - a.weight);
  const whole = (NANOSECONDS * (to - from) * timeline.step) / timeline.parts;
  const counts = STATES.flatMap(([name], at) => (byState[at] >= whole / 100 ? [`${threeDigits(byState[at] / whole)} ${name}`] : []));
  const owner = samples.owners[sample];
  return [
    ...(lane.end - lane.first > 1 ? [`Threads: ${counts.join(", ")}`] : []),
    `${samples.states[sample]}${owner === null ? "" : `, held by ${timeline.lanes.threads[owner]}`}`,
    ...framesAt(profile, samples.boxes[sample]),
  ];
}

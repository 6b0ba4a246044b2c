// Reads the profiles that the page holds.

/**
 * Boxes are numbered depth first from the root, so those inside box i are i + 1 up to ends[i]. `frames` has the
 * position of each box's name.
 * @typedef {{depths: number[], frames: number[], parents: Int32Array, ends: Int32Array}} Shape
 *
 * By box, the cost of the stacks that end in it. A comparison has `before`, and `blames`: by the position of a name, 1
 * if it grew by more than noise, and -1 if it shrank.
 * @typedef {{own: Float64Array, before: Float64Array | null, blames: Map<number, number>, isRate: boolean}} Weights
 *
 * By sample, as `pack.rs` describes them. Times are in parts of slots.
 * @typedef {{starts: number[], lengths: number[], values: number[], states: (string | null)[]}} Measures
 * @typedef {{threads: (number | null)[], owners: (number | null)[], routes: (number | null)[]}} Whose
 * @typedef {Measures & Whose & {boxes: Int32Array}} Samples
 *
 * @typedef {object} Profile
 * @property {string} label
 * @property {string} note
 * @property {string} unit
 * @property {string} prefix What stands before each figure, such as "at least ".
 * @property {boolean} reversed Whether it opens on the reverse view.
 * @property {number} pinned The rows after the root, such as threads, that stay where they are in the reverse view.
 * @property {string[]} names
 * @property {number[]} colours By name.
 * @property {boolean[]} isClass By name: whether it is what a method allocated or waited on.
 * @property {Shape} shape From the root.
 * @property {Weights} weights Of the whole recording.
 * @property {Samples | null} samples Only on a page with a time axis.
 *
 * As `tree.rs`, `graph.rs`, `pack.rs` and `timeline.rs` write them.
 * @typedef {{names: string[], colours: number[], depths: number[], frames: number[]}} StoredTree
 * @typedef {{label: string, note: string, unit: string, prefix: string}} Heading
 * @typedef {{before: number[], blames: {name: string | null, grew: boolean}[]}} StoredComparison
 * @typedef {Heading & StoredTree & {reversed: boolean, pinned: number, own: number[], comparison: StoredComparison | null}} Graph
 * @typedef {Heading & {packed: string}} PackedGraph
 * @typedef {StoredTree & Measures & Whose & {steps: number[]}} Unpacked
 */

// Positions in the palette.
const APPLICATION = 0;
const LABEL = 4;
/** The root is box 0, and has name 0. */
const ROOT = 0;

/** @param {number[]} depths @param {number[]} frames @returns {Shape} */
function shapeOf(depths, frames) {
  const [parents, ends] = [new Int32Array(depths.length), new Int32Array(depths.length).fill(depths.length)];
  for (let box = 0; box < depths.length; box++) {
    let parent = box - 1;
    for (; parent >= 0 && depths[parent] >= depths[box]; parent = parents[parent]) ends[parent] = box;
    parents[box] = parent;
  }
  return { depths, frames, parents, ends };
}

/** @param {Heading} heading @param {StoredTree} tree @param {Float64Array} own @returns {Profile} */
function profileOf({ label, note, unit, prefix }, { names, colours, depths, frames }, own) {
  // Threads and remarks are labels too, but in brackets.
  const isClass = names.map((name, at) => at !== ROOT && colours[at] === LABEL && !(name.startsWith("[") && name.endsWith("]")));
  const weights = { own, before: null, blames: new Map(), isRate: false };
  return { label, note, unit, prefix, reversed: false, pinned: 0, names, colours, isClass, shape: shapeOf(depths, frames), weights, samples: null };
}

/** @param {Graph} graph @returns {Profile} */
function readGraph(graph) {
  const profile = { ...profileOf(graph, graph, Float64Array.from(graph.own)), reversed: graph.reversed, pinned: graph.pinned };
  if (!graph.comparison) return profile;
  profile.weights.before = Float64Array.from(graph.comparison.before);
  for (const { name, grew } of graph.comparison.blames) {
    profile.weights.blames.set(name === null ? ROOT : graph.names.indexOf(name, ROOT + 1), grew ? 1 : -1);
  }
  return profile;
}

/** @param {PackedGraph} graph @returns {Promise<Profile>} */
async function unpackGraph(graph) {
  const text = atob(graph.packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  /** @type {Unpacked} */
  const unpacked = await new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).json();
  const { steps, values } = unpacked;
  const [boxes, own] = [new Int32Array(steps.length), new Float64Array(unpacked.depths.length)];
  for (let sample = 0, box = ROOT; sample < steps.length; sample++) {
    boxes[sample] = box += steps[sample];
    own[box] += values[sample];
  }
  return { ...profileOf(graph, unpacked, own), samples: { ...unpacked, boxes } };
}

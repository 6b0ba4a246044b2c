// Gives the boxes their costs and their places.

/**
 * @typedef {object} Tree
 * @property {Profile} profile
 * @property {Weights} weights
 * @property {boolean} reversed
 * @property {Shape} shape
 * @property {string} note
 * @property {Float64Array} values By box, with all that is inside it.
 * @property {Float64Array | null} befores
 * @property {Float64Array} sizes Those of the two that the boxes are as wide as.
 * @property {Float64Array} lefts
 */

/** @param {Shape} shape @param {Float64Array} own @param {Int32Array} [tips] */
function addUp({ parents }, own, tips) {
  const sums = tips ? new Float64Array(parents.length) : own.slice();
  if (tips) for (let box = 0; box < own.length; box++) sums[tips[box]] += own[box];
  for (let box = sums.length - 1; box > ROOT; box--) sums[parents[box]] += sums[box];
  return sums;
}

/** @param {Profile} profile @param {Weights} weights @param {boolean} reversed @param {boolean} asWideAsBefore @returns {Tree} */
function treeOf(profile, weights, reversed, asWideAsBefore) {
  const reversal = reversed ? reversalOf(profile) : null;
  const shape = reversal?.shape ?? profile.shape;
  const values = addUp(shape, weights.own, reversal?.tips);
  const befores = weights.before && addUp(shape, weights.before, reversal?.tips);
  const sizes = (asWideAsBefore && befores) || values;
  const lefts = new Float64Array(sizes.length);
  for (let box = 0; box < sizes.length; box++) {
    for (let child = box + 1, left = lefts[box]; child < shape.ends[box]; child = shape.ends[child]) {
      lefts[child] = left;
      left += sizes[child];
    }
  }
  const note = [profile.note, reversal?.note].filter(Boolean).join(" · ");
  return { profile, weights, reversed, shape, note, values, befores, sizes, lefts };
}

/** @param {Shape} shape @param {number} box */
function* childrenOf({ ends }, box) {
  for (let child = box + 1; child < ends[box]; child = ends[child]) yield child;
}

/** @type {(shape: Shape, outer: number, box: number) => boolean} */
const holds = (shape, outer, box) => outer <= box && box < shape.ends[outer];

/** What a box's frame cost itself, with what it allocated or waited on; null for a caller in the reverse view. @param {Tree} tree @param {number} box */
function selfOf({ profile, weights, reversed, shape, values }, box) {
  /** @type {(of: number) => boolean} */
  const isClass = (of) => profile.isClass[shape.frames[of]];
  if (reversed) {
    const isInnermost = shape.depths[box] === profile.pinned + 1 || (box !== ROOT && isClass(shape.parents[box]));
    return isInnermost ? values[box] : null;
  }
  return [...childrenOf(shape, box)].filter(isClass).reduce((sum, child) => sum + values[child], weights.own[box]);
}

/** A box's name, and then its figures. @param {Tree} tree @param {number} box */
function describe(tree, box) {
  const name = clipped(tree.profile.names[tree.shape.frames[box]]);
  if (tree.befores) return [name, spellChange(tree, tree.befores[box], tree.values[box])];
  const [value, self] = [tree.values[box], selfOf(tree, box)];
  const total = `${spellCost(tree, value)} (${percent(value, tree.values[ROOT])})`;
  return self === null ? [name, total] : [name, total, `self ${spellCost(tree, self)}`];
}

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

/** What a box's frame cost itself, as the table counts that; null for a caller in the reverse view. @param {Tree} tree @param {number} box */
function ownCostOf(tree, box) {
  const { profile, reversed, shape, values } = tree;
  /** @type {(of: number) => boolean} */
  const isOfTheApplication = (of) => profile.colours[shape.frames[of]] === APPLICATION;
  const hasLibraries = groupingOf(tree) === "application" && isOfTheApplication(box);
  /** @type {(of: number) => boolean} Whether it takes the cost from its caller. */
  const owns = (of) => (hasLibraries ? isOfTheApplication(of) : !profile.isClass[shape.frames[of]]);
  if (reversed) {
    let inner = shape.parents[box];
    while (inner > ROOT && shape.depths[inner] > profile.pinned && !owns(inner)) inner = shape.parents[inner];
    return shape.depths[box] > profile.pinned && shape.depths[inner] === profile.pinned ? values[box] : null;
  }
  let own = 0;
  for (let inner = box; inner < shape.ends[box]; ) {
    // A method that calls itself is one row of the table.
    const isAnothers = owns(inner) && shape.frames[inner] !== shape.frames[box];
    if (!isAnothers) own += tree.weights.own[inner];
    inner = isAnothers ? shape.ends[inner] : inner + 1;
  }
  return own;
}

/** A box's name, and then its figures. @param {Tree} tree @param {number} box */
function describe(tree, box) {
  const name = clipped(tree.profile.names[tree.shape.frames[box]]);
  if (tree.befores) return [name, spellChange(tree, tree.befores[box], tree.values[box])];
  const [value, own] = [tree.values[box], ownCostOf(tree, box)];
  const total = `${spellCost(tree, value)} (${percent(value, tree.values[ROOT])})`;
  return own === null ? [name, total] : [name, total, `own ${spellCost(tree, own)}`];
}

// Turns a profile over, so that it starts at the running method and leads to its callers.

/** Turned over, stacks share few boxes. Beyond about this many, the rare ones keep only their nearest callers. */
const MAX_REVERSED_BOXES = 800_000;
/** Enough for a class and the method that made it. */
const FEWEST_ROWS = 2;
/** A box with this share of the total keeps all its callers. */
const NEVER_CUT_SHARE = 0.001;

/**
 * `tips` has, for each box of the profile in which stacks end, the box in which they end here.
 * @typedef {{shape: Shape, tips: Int32Array, note: string}} Reversal
 * @typedef {{frame: number, depth: number, weight: number, stacks: number[]}} Branch
 */

/**
 * Gives the box that a stack has at a depth once it is turned over, or -1 after its end. A stack is known by its last
 * box, and must be asked for each depth in turn.
 * @param {Profile} profile @returns {(stack: number, depth: number) => number}
 */
function climber({ shape: { depths, parents }, pinned }) {
  const [next, lastPinned] = [new Int32Array(depths.length), new Int32Array(depths.length)];
  for (let box = 0; box < depths.length; box++) {
    next[box] = box;
    lastPinned[box] = depths[box] <= pinned ? box : lastPinned[parents[box]];
  }
  return (stack, depth) => {
    if (depth <= pinned) {
      let box = lastPinned[stack];
      while (depths[box] > depth) box = parents[box];
      return depths[box] === depth ? box : -1;
    }
    const box = next[stack];
    next[stack] = parents[box];
    return depths[box] > pinned ? box : -1;
  };
}

/** It is made for the whole recording, so that a box keeps its number and place in any range. @param {Profile} profile @returns {Reversal} */
function turnOver(profile) {
  const { own, before } = profile.weights;
  const weights = own.map((value, box) => value + (before?.[box] ?? 0));
  /** @type {Branch} */
  const root = { frame: ROOT, depth: 0, weight: 0, stacks: [] };
  let allFrames = 0;
  weights.forEach((weight, box) => {
    if (weight === 0) return;
    root.stacks.push(box);
    root.weight += weight;
    allFrames += profile.shape.depths[box];
  });
  const keptRows = allFrames <= MAX_REVERSED_BOXES ? Infinity : Math.max(FEWEST_ROWS, Math.floor(MAX_REVERSED_BOXES / root.stacks.length));

  const [boxAtDepth, tips, pending] = [climber(profile), new Int32Array(own.length), [root]];
  /** @type {[number[], number[], (Branch | undefined)[]]} */
  const [depths, frames, byFrame] = [[], [], new Array(profile.names.length)];
  let isCut = false;
  for (let branch; (branch = pending.pop()); ) {
    const [box, depth] = [depths.length, branch.depth + 1];
    depths.push(branch.depth);
    frames.push(branch.frame);
    /** @type {Branch[]} */
    const callers = [];
    for (const stack of branch.stacks) {
      tips[stack] = box;
      const from = boxAtDepth(stack, depth);
      if (from < 0) continue;
      const frame = profile.shape.frames[from];
      let caller = byFrame[frame];
      if (!caller) callers.push((caller = byFrame[frame] = { frame, depth, weight: 0, stacks: [] }));
      caller.stacks.push(stack);
      caller.weight += weights[stack];
    }
    // The widest is taken first, and so lies on the left.
    if (callers.length > 1) callers.sort((a, b) => a.weight - b.weight);
    for (const caller of callers) {
      byFrame[caller.frame] = undefined;
      if (depth <= profile.pinned + keptRows || caller.weight >= NEVER_CUT_SHARE * root.weight) pending.push(caller);
      else isCut = true;
    }
  }
  return { shape: shapeOf(depths, frames), tips, note: isCut ? `rare stacks show only their last ${keptRows} frames` : "" };
}

const reversalOf = cached(turnOver);

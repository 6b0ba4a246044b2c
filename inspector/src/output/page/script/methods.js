// Adds up the cost of each method, over all the boxes that it is spread across.

/**
 * Whose own cost a stack is: its last method's, the last of the application's, or its class's. For `blame` it is the
 * application's if the stack has any of that, and otherwise the last method's.
 * @typedef {"methods" | "application" | "classes" | "blame"} Grouping
 */

/** By box, the position of the name that owns the stacks that end in it, or -1. @param {Profile} profile @param {Grouping} by */
function ownersOf({ shape: { frames, parents }, colours, isClass }, by) {
  const owners = new Int32Array(frames.length).fill(-1);
  for (let box = ROOT + 1; box < frames.length; box++) {
    const [frame, above] = [frames[box], owners[parents[box]]];
    const isOwner =
      by === "classes" ? isClass[frame]
      : by === "methods" ? !isClass[frame]
      : colours[frame] === APPLICATION || (by === "blame" && !isClass[frame] && (above < 0 || colours[above] !== APPLICATION));
    owners[box] = isOwner ? frame : above;
  }
  return owners;
}

/** By name. @param {Profile} profile @param {Int32Array} owners @param {Float64Array} own By box. */
function ownCosts(profile, owners, own) {
  const sums = new Float64Array(profile.names.length);
  for (let box = 0; box < own.length; box++) if (own[box] > 0 && owners[box] >= 0) sums[owners[box]] += own[box];
  return sums;
}

/** By name, the cost of the stacks that have it. A recursion counts once. @param {Profile} profile @param {Float64Array} own By box. */
function totalCosts({ shape, names }, own) {
  const values = addUp(shape, own);
  const [sums, countedUpTo] = [new Float64Array(names.length), new Int32Array(names.length)];
  for (let box = 0; box < values.length; box = values[box] > 0 ? box + 1 : shape.ends[box]) {
    const frame = shape.frames[box];
    if (box < countedUpTo[frame]) continue;
    sums[frame] += values[box];
    countedUpTo[frame] = shape.ends[box];
  }
  return sums;
}

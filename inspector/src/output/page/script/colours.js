// The colour of a box: by its kind of code or, in a comparison, by its part in a change.

/** @type {[string, number, number, number][]} Meaning, hue, saturation and lightness. */
const PALETTE = [["application", 27, 95, 68], ["library", 45, 85, 76], ["native", 195, 50, 74], ["kernel", 140, 38, 70], ["", 215, 14, 82]];
/** How far hue and lightness vary with the name, so that neighbours stand apart. */
const SHADES = 9;
const HASHED_LETTERS = 40;
const MATCH_FILL = "#e08cf5";
const MATCH_MARK = "#b02fd6";
const BOX_INK = "#16181d";

// A box's part in a change. A fall has the negative.
const UNCHANGED = 0;
const CALLER = 1;
const CALLEE = 2;
const CULPRIT = 3;
/** By part. */
const REDS = ["", "#fbdcd8", "#f9b0a8", "#f56a5e"];
const BLUES = ["", "#d8e8fb", "#a9ccf7", "#5ea2f2"];
const GREYS = { light: "#e4e7eb", dark: "#939ba6" };
/** A blamed method is a culprit only where it changed by this share of itself. */
const CULPRIT_CHANGE = 0.03;
/** A call shares in the change if it has this much of the culprit's, and changed by as much of itself. */
const CALLEE_CHANGE = 0.1;

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const grey = () => (darkScheme.matches ? GREYS.dark : GREYS.light);

/** By name. */
const fillsOf = cached((/** @type {Profile} */ { names, colours }) =>
  names.map((name, at) => {
    let hash = 0;
    for (const letter of name.slice(-HASHED_LETTERS)) hash = (hash * 31 + letter.charCodeAt(0)) >>> 0;
    const [, hue, saturation, lightness] = PALETTE[colours[at]];
    const [warmer, lighter] = [hash, hash >>> 8].map((bits) => (bits % SHADES) - (SHADES >> 1));
    return `hsl(${hue + warmer} ${saturation}% ${lightness + lighter}%)`;
  }),
);

/** By box, its part in a change. Callers grow by as much as the culprit does, so size alone cannot tell them apart. */
const partsOf = cached((/** @type {Tree} */ { shape: { frames, parents }, values, befores, weights }) => {
  const [parts, culprits] = [new Int8Array(values.length), new Int32Array(values.length)];
  if (!befores) return parts;
  /** @type {(box: number) => number} */
  const change = (box) => values[box] - befores[box];
  /** @type {(box: number, sign: number, share: number) => boolean} */
  const moved = (box, sign, share) => sign * change(box) > share * Math.max(values[box], befores[box]);
  for (let box = 0; box < values.length; box++) {
    const blame = weights.blames.get(frames[box]);
    const above = box === ROOT ? -1 : culprits[parents[box]];
    culprits[box] = blame && moved(box, blame, CULPRIT_CHANGE) ? box : above;
    if (culprits[box] === box) {
      const sign = Math.sign(change(box));
      parts[box] = sign * CULPRIT;
      for (let caller = parents[box]; caller >= 0 && parts[caller] === UNCHANGED && moved(caller, sign, 0); caller = parents[caller]) {
        parts[caller] = sign * CALLER;
      }
    } else if (above >= 0 && change(box) / change(above) >= CALLEE_CHANGE && moved(box, Math.sign(parts[above]), CALLEE_CHANGE)) {
      parts[box] = Math.sign(parts[above]) * CALLEE;
    }
  }
  return parts;
});

/** By name, the greatest part that any of its boxes has. */
const partsByName = cached((/** @type {Tree} */ tree) => {
  const [parts, greatest] = [partsOf(tree), new Int8Array(tree.profile.names.length)];
  tree.shape.frames.forEach((name, box) => {
    if (Math.abs(parts[box]) > Math.abs(greatest[name])) greatest[name] = parts[box];
  });
  return greatest;
});

/** @type {(part: number) => string} */
const partColour = (part) => (part === UNCHANGED ? grey() : part > 0 ? REDS[part] : BLUES[-part]);

/** @param {Tree} tree @returns {(box: number) => string} */
function colouring(tree) {
  if (tree.befores) {
    const parts = partsOf(tree);
    return (box) => partColour(parts[box]);
  }
  const fills = fillsOf(tree.profile);
  return (box) => fills[tree.shape.frames[box]];
}

/** @param {Tree} tree @returns {[string, string][]} Meanings and their colours. */
function legendOf(tree) {
  if (tree.befores) return [["grew", partColour(CULPRIT)], ["shrank", partColour(-CULPRIT)], ["no clear change", grey()]];
  const used = PALETTE.filter(([meaning], at) => meaning && tree.profile.colours.includes(at));
  return used.map(([meaning, hue, saturation, lightness]) => [meaning, `hsl(${hue} ${saturation}% ${lightness}%)`]);
}

// Numbers and names as people read them.

const BYTE_UNITS = ["bytes", "kB", "MB", "GB", "TB"];
const TIME_UNITS = ["ns", "µs", "ms", "s"];
/** By the number of decimals. Making a format takes far longer than using one. */
const FORMATS = [0, 1, 2].map((digits) => new Intl.NumberFormat("en-US", { maximumFractionDigits: digits }));
const LONGEST_NAME = 600;
const MINUTE = 60;
const HOUR = 3600;

/** @type {(value: number) => string} */
const threeDigits = (value) => FORMATS[value < 10 ? 2 : value < 100 ? 1 : 0].format(value);

/** @param {number} value @param {string} unit */
function spell(value, unit) {
  if (unit === "count") return FORMATS[1].format(value);
  if (unit === "samples" || unit === "events") return `${FORMATS[1].format(value)} ${value === 1 ? unit.slice(0, -1) : unit}`;
  const [step, units] = unit === "bytes" ? [1024, BYTE_UNITS] : [1000, TIME_UNITS];
  let at = 0;
  for (; value >= step && at < units.length - 1; at++) value /= step;
  return `${threeDigits(value)} ${units[at]}`;
}

/** @type {(count: number, one: string, many: string) => string} */
const counted = (count, one, many) => `${FORMATS[0].format(count)} ${count === 1 ? one : many}`;

/** @type {(part: number, whole: number, decimals?: number) => string} */
const percent = (part, whole, decimals = 2) => `${((100 * part) / (whole || 1)).toFixed(decimals)}%`;

/** As in "1.2 s → 1.5 s (+25.00%)". @param {Tree} tree @param {number} before @param {number} after */
function spellChange(tree, before, after) {
  const change = before > 0 ? `${after < before ? "" : "+"}${percent(after - before, before)}` : after > 0 ? "new" : "none";
  return `${spellCost(tree, before)} → ${spellCost(tree, after)} (${change})`;
}

/** @type {(tree: Tree, value: number) => string} */
const spellCost = (tree, value) => tree.profile.prefix + spell(value, tree.profile.unit) + (tree.weights.isRate ? "/s" : "");

/** A time from the start, as in "8.1 s" or "12:30". @param {number} seconds @param {number} grain The least step that must show. */
function spellOffset(seconds, grain) {
  const decimals = clamp(Math.ceil(-Math.log10(grain)), 0, 9);
  const rounded = Number(seconds.toFixed(decimals));
  if (rounded < MINUTE) return `${rounded} s`;
  /** @type {(part: number) => string} */
  const padded = (part) => (part < 10 ? "0" : "") + Number(part.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / HOUR), Math.floor((rounded % HOUR) / MINUTE)];
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rounded % MINUTE)}`;
}

/** @type {(name: string) => string} */
const clipped = (name) => (name.length > LONGEST_NAME ? name.slice(0, LONGEST_NAME) + "…" : name);

/** @type {(name: string) => string} */
const withoutPackage = (name) => clipped(name).replace(/^(?:[a-z]\w*\.)+(?=[^.]+\.|[A-Z])/, "");

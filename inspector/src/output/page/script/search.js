// Finds the names and the boxes that match a search.

/**
 * `names` says which names match. `boxes` has the outermost boxes that do, so that no sample counts twice, from the widest.
 * @typedef {{names: boolean[], boxes: number[], summary: string}} Found
 */

/** The search for this name and no other. @type {(name: string) => string} */
const exactly = (name) => `"${name}"`;

/** @type {(query: string) => boolean} */
const isExact = (query) => /^".+"$/s.test(query);

/** @type {(name: string) => string} */
const withoutLine = (name) => name.replace(/:\d+$/, "");

/** For a row of one of `jfrkit view`'s tables, which adds parameters and figures, and may cut the name short. @param {string} row */
function pastedTest(row) {
  const cell = row.replace(/\s{2,}.*|\s+[\d,.]+\s+[\d,.]+%$/s, "");
  const name = cell.replace(/\(.*|(\.{3}|…)$/s, "");
  /** @type {(text: string) => boolean} */
  const isWhole = (text) => `.${withoutLine(text)}`.endsWith(`.${name}`);
  return (/** @type {string} */ text) => name !== "" && (cell.includes("(") ? isWhole(text) : text.includes(name));
}

/** Ways to read a query, of which the first that finds anything counts. @param {string} query @returns {((name: string) => boolean)[]} */
function readingsOf(query) {
  if (isExact(query)) return [(name) => exactly(name) === query, (name) => exactly(withoutLine(name)) === query];
  const [, source, flags] = /^\/(.+)\/([gimsu]*)$/s.exec(query) ?? [];
  if (source) {
    // With `g`, each test would start where the last one stopped.
    const pattern = new RegExp(source, flags.replace("g", ""));
    return [(name) => pattern.test(name)];
  }
  const lowerCase = query.toLowerCase();
  const choices = lowerCase.split("|").map((choice) => choice.split(/\s+/).filter(Boolean)).filter((words) => words.length);
  return [
    (name) => name.toLowerCase().includes(lowerCase),
    (name) => choices.some((words) => words.every((word) => name.toLowerCase().includes(word))),
    pastedTest(query),
  ];
}

/** Empty if none match, and null if the query is faulty. @param {Profile} profile @param {string} query */
function namesMatching(profile, query) {
  try {
    const tried = (query ? readingsOf(query) : []).map((test) => profile.names.map((name, at) => at !== ROOT && test(name)));
    return tried.find((names) => names.includes(true)) ?? [];
  } catch {
    return null;
  }
}

const cachedNames = cached(namesMatching);

/** @param {Tree} tree @param {string} query @returns {Found} */
function search(tree, query) {
  const { shape, sizes } = tree;
  const names = cachedNames(tree.profile, query);
  if (!names) return { names: [], boxes: [], summary: "not a regular expression" };
  const boxes = [];
  for (let box = 0; names.length > 0 && box < sizes.length; ) {
    const isMatch = names[shape.frames[box]] && sizes[box] > 0;
    if (isMatch) boxes.push(box);
    box = isMatch || sizes[box] === 0 ? shape.ends[box] : box + 1;
  }
  boxes.sort((a, b) => sizes[b] - sizes[a]);
  const total = boxes.reduce((sum, box) => sum + sizes[box], 0);
  const matched = `${spellCost(tree, total)} (${percent(total, sizes[ROOT])}) matched`;
  return { names, boxes, summary: query === "" ? "" : boxes.length ? matched : "no match" };
}

// The table of own and total cost by method.

const MAX_ROWS = 100;
/** A smaller share of the total has no bar, which would be a speck. */
const LEAST_BAR = 0.02;

/**
 * The costs by name. A comparison has those from before too.
 * @typedef {{now: Float64Array, before: Float64Array | null}} Column
 */

/** The groupings that have any rows, with the one that the page opens on first. */
const groupingsOf = cached((/** @type {Profile} */ profile, /** @type {boolean} */ isComparison) => {
  /** @type {Grouping[]} */
  const groupings = ["methods"];
  const hasClasses = profile.isClass.includes(true);
  // Findings name the application's methods, and the last method of a wait or an allocation seldom says much.
  const blamesApplication = isComparison || (profile.samples && hasClasses);
  if (profile.colours.includes(APPLICATION)) groupings[blamesApplication ? "unshift" : "push"]("application");
  if (hasClasses) groupings.push("classes");
  return groupings;
});

/** @type {(profile: Profile, by: Grouping, name: number) => boolean} */
const isListedBy = ({ isClass, colours }, by, name) => (by === "classes" ? isClass[name] : by === "application" ? colours[name] === APPLICATION : colours[name] !== LABEL);

/** The one that the state chooses, unless the search finds rows only in another. @param {Tree} tree */
function groupingOf({ profile, befores }) {
  const groupings = groupingsOf(profile, Boolean(befores));
  const chosen = groupings.find((grouping) => grouping === state.by) ?? groupings[0];
  const names = isExact(state.find.trim()) ? [] : view.found.names;
  return [chosen, ...groupings].find((by) => names.some((matches, name) => matches && isListedBy(profile, by, name))) ?? chosen;
}

const cachedOwners = cached(ownersOf);

const columnsOf = cached((/** @type {Profile} */ profile, /** @type {Weights} */ weights, /** @type {Grouping} */ by) => {
  /** @type {(add: (own: Float64Array) => Float64Array) => Column} */
  const column = (add) => ({ now: add(weights.own), before: weights.before && add(weights.before) });
  return { own: column((own) => ownCosts(profile, cachedOwners(profile, by), own)), total: column((own) => totalCosts(profile, own)) };
});

/** What a cell shows: the cost, or its change. @type {(column: Column, name: number) => number} */
const figure = ({ now, before }, name) => now[name] - (before?.[name] ?? 0);

/** @type {(column: Column, name: number) => boolean} */
const hasCost = ({ now, before }, name) => now[name] + (before?.[name] ?? 0) > 0;

/** The order is a column's name, with `-` before it for the least first. */
const sortOrder = () => ({ key: state.sort.endsWith("total") ? "total" : "own", sign: state.sort.startsWith("-") ? -1 : 1 });

/** @param {Tree} tree @param {Found} found */
function showTable(tree, found) {
  const { profile } = tree;
  const by = groupingOf(tree);
  showTableHead(tree, groupingsOf(profile, Boolean(tree.befores)), by);
  const { own, total } = columnsOf(profile, tree.weights, by);
  /** @type {(name: number) => boolean} */
  const isOfKind = (name) => isListedBy(profile, by, name) || (by === "methods" && hasCost(own, name));
  // Choosing a row searches for its name, and must leave the others where they are.
  const isNarrowed = found.names.length > 0 && !isExact(state.find.trim());
  const names = [...profile.names.keys()].filter((name) => hasCost(total, name) && isOfKind(name) && (!isNarrowed || found.names[name]));
  const { key, sign } = sortOrder();
  const [first, second] = key === "own" ? [own, total] : [total, own];
  names.sort((a, b) => sign * (figure(first, b) - figure(first, a) || figure(second, b) - figure(second, a)));

  const hadFocus = [...element("rows").children].findIndex((row) => row.contains(document.activeElement));
  const rows = names.slice(0, MAX_ROWS).map((name, at) => tableRow(tree, name, [own, total], !isNarrowed && found.names[name], at === Math.max(hadFocus, 0)));
  element("rows").replaceChildren(...rows);
  rows[hadFocus]?.querySelector("button")?.focus({ preventScroll: true });
  const more = names.length - rows.length;
  element("more").textContent = more ? `${counted(more, "more row", "more rows")}; a search narrows the table.` : names.length ? "" : "No rows.";
}

/** @param {Tree} tree @param {Grouping[]} groupings @param {Grouping} by */
function showTableHead(tree, groupings, by) {
  for (const option of element("by").querySelectorAll("option")) {
    option.hidden = option.disabled = !groupings.some((grouping) => grouping === option.value);
    if (option.value === "classes") option.text = tree.profile.unit === "nanoseconds" ? "Waited on" : "Classes";
  }
  control("by").value = by;
  const { key, sign } = sortOrder();
  for (const [id, title] of [["own", "Own"], ["total", "Total"]]) {
    element(id).textContent = tree.befores ? `Δ ${title}` : title;
    element(id).parentElement?.setAttribute("aria-sort", id !== key ? "none" : sign > 0 ? "descending" : "ascending");
  }
}

/** @param {Tree} tree @param {number} name @param {Column[]} columns @param {boolean} isChosen @param {boolean} isTabStop */
function tableRow(tree, name, columns, isChosen, isTabStop) {
  const text = tree.profile.names[name];
  const part = tree.befores ? partsByName(tree)[name] : UNCHANGED;
  const colour = tree.befores ? partColour(part) : fillsOf(tree.profile)[name];
  const button = Object.assign(make("button", "", swatch(colour), make("span", "", make("bdi", "", withoutPackage(text)))), { title: clipped(text), tabIndex: isTabStop ? 0 : -1 });
  const whole = Math.max(tree.values[ROOT], tree.befores?.[ROOT] ?? 0);
  const cells = columns.map((column) => {
    const value = figure(column, name);
    const cell = make("td", "number");
    if (Math.abs(value) >= LEAST_BAR * whole) cell.style.setProperty("--share", percent(Math.abs(value), whole));
    if (column.before) {
      cell.append(value === 0 ? "–" : (value < 0 ? "−" : "+") + spellCost(tree, Math.abs(value)));
      cell.classList.add(part === UNCHANGED ? "noise" : value > 0 ? "grew" : "shrank");
      cell.title = spellChange(tree, column.before[name], column.now[name]);
    } else if (value === 0) {
      cell.append("–", make("small", ""));
    } else {
      // A cell has no room for the words.
      cell.append(spellCost(tree, value).replace("at least ", "≥").replace("about ", "≈"), " ", make("small", "", percent(value, whole, value < whole / 10 ? 1 : 0)));
    }
    return cell;
  });
  const row = make("tr", "", make("td", "", button), ...cells);
  row.setAttribute("aria-current", String(Boolean(isChosen)));
  row.onclick = (event) => {
    if (event.detail > 1) return;
    // Without zooming, so that all its boxes are marked.
    const [box] = isChosen ? [] : search(tree, exactly(text)).boxes;
    go(isChosen ? { find: "" } : { find: exactly(text), zoom: "", at: String(box ?? "") });
    if (box) scrollToMatch();
  };
  return row;
}

/** @param {number} step */
function focusRow(step) {
  const buttons = [...element("rows").querySelectorAll("button")];
  const at = buttons.findIndex((button) => button === document.activeElement);
  if (!buttons[at + step]) return;
  [buttons[at].tabIndex, buttons[at + step].tabIndex] = [-1, 0];
  buttons[at + step].focus({ preventScroll: true });
  buttons[at + step].scrollIntoView({ block: "nearest" });
}

function listenToTable() {
  control("by").onchange = () => go({ by: control("by").value });
  for (const id of ["own", "total"]) {
    element(id).onclick = () => go({ sort: sortOrder().key === id && sortOrder().sign > 0 ? `-${id}` : id });
  }
  element("tabulate").onclick = () => go({ hide: toggled(state.hide) });
  element("rows").onkeydown = (event) => onKey(event, { ArrowUp: () => focusRow(-1), ArrowDown: () => focusRow(1) });
}

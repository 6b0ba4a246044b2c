// Where the time went within the range. For the whole recording, the page has the report's own table.

/** Of groups, and again of routes. */
const ACCOUNTS_SHOWN = 5;
/** A state with a smaller share of its account is not named. */
const NAMED_SHARE = 0.05;
/** Nor is a group that is busy for less than this fraction of what the first is. */
const BUSY_SHARE = 0.02;

/** @typedef {{name: string, whole: number, states: number[], sites: Map<number, number>, threads: Set<number>}} Account In nanoseconds. */

const sitesOf = cached((/** @type {Profile} */ profile) => ownersOf(profile, "blame"));

/** @param {Timeline} timeline @param {Profile} profile @param {Slots} slots @param {Slots | null} chosen @returns {Account[][]} The groups, and the routes. */
function accountsIn(timeline, profile, { first, end }, chosen) {
  const [samples, sites, groups] = [/** @type {Samples} */ (profile.samples), sitesOf(profile), listLanes(timeline.lanes, "")];
  const length = NANOSECONDS * (secondsAt(timeline, end) - secondsAt(timeline, first));
  /** @type {(name: string, whole: number) => Account} */
  const account = (name, whole) => ({ name, whole, states: STATES.map(() => 0), sites: new Map(), threads: new Set() });
  const byGroup = groups.map((lane) => {
    const among = chosen ? Math.max(0, Math.min(lane.end, chosen.end) - Math.max(lane.first, chosen.first)) / (lane.end - lane.first) : 1;
    return account(lane.label, length * among * timeline.lanes.groups[lane.group].alive);
  });
  const byThread = groups.flatMap((lane) => Array(lane.end - lane.first).fill(byGroup[lane.group]));
  const byRoute = timeline.lanes.routes.map((name) => account(name, 0));
  samples.threads.forEach((thread, sample) => {
    const value = samples.values[sample] * shareOf(samples, sample, first * timeline.parts, end * timeline.parts);
    if (thread === null || value === 0 || !isAmong(thread, chosen)) return;
    const [state, route] = [stateNumber(samples.states[sample]), samples.routes[sample]];
    const site = sites[samples.boxes[sample]] * STATES.length + state;
    for (const own of route === null ? [byThread[thread]] : [byThread[thread], byRoute[route]]) {
      own.states[state] += value;
      own.threads.add(thread);
      if (state !== IDLE && site >= 0) own.sites.set(site, value + (own.sites.get(site) ?? 0));
    }
  });
  return [byGroup, byRoute];
}

/** @type {(account: Account) => number} */
const busyTimeOf = ({ states }) => states.slice(0, IDLE).reduce((a, b) => a + b);

/** @param {Profile} profile @param {Account} account */
function accountCells(profile, account) {
  const seen = busyTimeOf(account) + account.states[IDLE];
  const whole = Math.max(seen, account.whole);
  /** @type {[string, number][]} */
  const parts = [...STATES.map(([name], at) => /** @type {[string, number]} */ ([name, account.states[at]])), ["unexplained", whole - seen]];
  const shares = parts.filter(([, time]) => time >= NAMED_SHARE * whole).sort((a, b) => b[1] - a[1]).map(([name, time]) => `${name} ${percent(time, whole, 0)}`);
  const [[site] = []] = [...account.sites].sort((a, b) => b[1] - a[1]);
  const top = site === undefined ? [] : [`${STATES[site % STATES.length][0]} in `, make("code", "", withoutPackage(profile.names[Math.floor(site / STATES.length)]))];
  return [[make("code", "", account.name)], [String(account.threads.size)], [shares.join(", ")], top];
}

const showShares = cached((/** @type {Timeline} */ timeline, /** @type {number} */ first, /** @type {number} */ end, /** @type {string} */ threads) => {
  const profile = threadTime();
  element("accounts").hidden = Boolean(profile && (end - first < timeline.slots || threadsIn(threads)));
  element("shares").hidden = !element("accounts").hidden;
  if (!profile || element("shares").hidden) return;
  const tables = accountsIn(timeline, profile, { first, end }, threadsIn(threads)).flatMap((accounts, at) => {
    const titles = [at ? "Route" : "Group", "Threads", "Time", "Top site"];
    const busiest = accounts.filter((account) => account.threads.size).sort((a, b) => busyTimeOf(b) - busyTimeOf(a)).slice(0, ACCOUNTS_SHOWN);
    const rows = busiest.filter((account) => at > 0 || busyTimeOf(account) >= BUSY_SHARE * busyTimeOf(busiest[0])).map((account) => make("tr", "", ...accountCells(profile, account).map((content, column) => {
      const cell = make("td", "", ...content);
      cell.dataset.title = titles[column];
      return cell;
    })));
    return rows.length ? [make("table", "", make("tbody", "", make("tr", "", ...titles.map((title) => make("th", "", title))), ...rows))] : [];
  });
  const title = `Where the time went from ${spellSpan(timeline, secondsAt(timeline, first), secondsAt(timeline, end))}, by the samples on this page`;
  element("shares").replaceChildren(make("h2", "", title), ...(tables.length ? tables : [make("p", "", "No thread was seen to run or to wait.")]));
});

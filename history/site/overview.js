// Did anything get worse, and where?
const ratioOf = (change) => change.after / change.before;
const seriesOf = (event) => data.series[event.series];

function rangeCell(event) {
  const since = event.previous !== undefined && addressWith({ view: "commits", base: data.commits[event.previous].id, head: data.commits[event.commit].id });
  return [commitLine(event.commit), since && html("span", { class: "faint optional" }, " · ", html("a", { href: since }, `since ${shortId(event.previous)}`))];
}

// A step for the worse stands unless later ones have taken back most of it.
function isStanding(change, all) {
  const latest = all.reduce((a, b) => (b.commit > a.commit ? b : a));
  return ratioOf(change) > 1 && latest.after > Math.sqrt(change.before * change.after) && !hasEnded(seriesOf(change));
}

function stepColumns(withCase) {
  return [
    ["Change", (change) => ratioMark(ratioOf(change)), "number"],
    ["Of", (change) => change.metric],
    ...(withCase ? [["Case", (change) => caseLink(seriesOf(change))], ...testbedColumn(seriesOf)] : []),
    ["From", (change) => figureText(change.metric, change.before), "number optional"],
    ["To", (change) => figureText(change.metric, change.after), "number optional"],
    ["First seen at", rangeCell],
  ];
}

function counts(entries) {
  return html("div", { class: "counts" }, entries.map(([count, label, kind]) => html("div", {}, html("b", { class: count > 0 && kind }, String(count)), label)));
}

function reportOverview() {
  const { outcome, headline, notes, cases } = data.findings;
  const chosen = filter();
  const byId = new Map(data.series.map((series) => [series.id, series]));
  const rows = cases.filter((row) => chosen(byId.get(row.id) ?? row));
  return [
    html("h1", { class: outcome === "pass" ? "better" : "worse" }, headline),
    faint(commitLine(0)),
    notes.map((note) => html("p", {}, note)),
    section("Findings, worst first", rows, [
      ["Finding", (row) => html("span", { class: row.outcome !== "pass" && "worse" }, row.label)],
      ["Case", (row) => (byId.has(row.id) ? caseLink(byId.get(row.id)) : html("span", { class: "id" }, row.id))],
      ["Detail", (row) => row.detail],
    ]),
    casesView().slice(1),
  ];
}

function overview() {
  if (data.findings) return reportOverview();
  const chosen = filter();
  const since = data.commits.length - Number(state().get("last") ?? Infinity);
  const series = data.series.filter((one) => hasRun(one) && chosen(one));
  const keyOf = (change) => `${change.series} ${change.metric}`;
  const bySeries = groupBy(data.changes, keyOf);
  const changes = data.changes.filter((change) => change.commit >= since && chosen(seriesOf(change)));
  const standing = new Set(changes.filter((change) => isStanding(change, bySeries.get(keyOf(change)))));
  const casesWith = (metric) => new Set([...standing].filter((change) => change.metric === metric).map((change) => change.series)).size;
  const failures = data.failures.filter((failure) => chosen(seriesOf(failure)));
  const isOpen = (failure) => failure.fixed === undefined && !hasEnded(seriesOf(failure));
  const failing = failures.filter(isOpen);
  const ended = series.filter((one) => hasEnded(one) && one.last >= since - 1).sort((a, b) => b.last - a.last);
  const firsts = new Map([...groupBy(data.series, (one) => one.testbed)].map(([id, all]) => [id, extent(all.map((one) => one.first))[0]]));
  const added = series.filter((one) => one.first > firsts.get(one.testbed) && one.first >= since).sort((a, b) => b.first - a.first);
  const worse = new Set([...standing, ...failing].map((event) => event.series)).size;
  const failureColumns = [["Case", (failure) => caseLink(seriesOf(failure))], ...testbedColumn(seriesOf), ["First seen at", rangeCell]];
  const commits = [...groupBy(standing, (change) => change.commit)].sort((a, b) => b[1].length - a[1].length);
  return [
    html("h1", { class: worse > 0 && "worse" }, series.length === 0 ? "No case matches" : worse > 0 ? `${plural(worse, "case")} got worse` : "Nothing got worse"),
    faint(`${series.length} series over ${plural(data.commits.length, "commit")}. `, data.commits.length > 0 && ["Latest: ", commitLine(data.commits.length - 1)]),
    data.commits.length < 6 && faint("A step in time needs three commits on each side of it."),
    data.damaged.map((message) => html("p", { class: "worse" }, `Skipped: ${message}`)),
    html("div", { class: "controls" }, choice("last", "Commits", [["", "All commits"], ...["20", "100", "500"].map((count) => [count, `Last ${count} commits`])])),
    counts([[failing.length, "failing now", "worse"], [casesWith("time"), "slower", "worse"], [casesWith("error"), "less accurate", "worse"],
      [changes.filter((change) => ratioOf(change) < 1).length, "steps for the better", "better"], [ended.length, "no longer run", "worse"]]),
    section("Failing now", failing, [...failureColumns, ["Reason", (failure) => seriesOf(failure).reason, "optional"]], 10),
    section("Steps for the worse, largest first", [...standing], stepColumns(true), 15),
    section("The commits behind them", commits, [["Steps", ([, all]) => String(all.length), "number"],
      ["Largest", ([, all]) => ratioMark(ratioOf(all[0])), "number"], ["Commit", ([, all]) => rangeCell(all[0])]], 8),
    section("Steps for the better, those since undone, and those of cases no longer run", changes.filter((change) => !standing.has(change)), stepColumns(true), 10),
    section("Past failures", failures.filter((failure) => !isOpen(failure) && (failure.fixed ?? Infinity) >= since),
      [...failureColumns, ["Fixed at", (failure) => failure.fixed !== undefined && commitLine(failure.fixed)]], 10),
    section("Renamed", series.flatMap((one) => (one.renames ?? []).map((rename) => ({ ...rename, one }))).filter((rename) => rename.commit >= since),
      [["Case", (rename) => caseLink(rename.one)], ...testbedColumn((rename) => rename.one), ["Was", (rename) => html("span", { class: "id" }, rename.former)],
        ["At", (rename) => commitLine(rename.commit)]], 10),
    section("No longer run", ended, [["Case", caseLink], ...testbedColumn((one) => one), ["Last seen at", (one) => commitLine(one.last)]], 10),
    section("New cases", added, [["Case", caseLink], ...testbedColumn((one) => one), ["First seen at", (one) => commitLine(one.first)]], 10),
  ];
}

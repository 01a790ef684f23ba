// The list of cases, two commits side by side, and what ran where.
function casesView() {
  const chosen = filter();
  const rows = data.series.filter((series) => hasRun(series) && chosen(series));
  return [
    html("h1", {}, "Cases"),
    html("h2", {}, `${plural(rows.length, "case")}, as last run`),
    table(rows, [
      ["Case", caseLink],
      ["Name", (series) => series.name, "optional faint"],
      ...testbedColumn((series) => series),
      ["Time", (series) => timeText(series.time), "number"],
      ["Roofline", (series) => (series.roofline && series.time ? `${Math.round((100 * series.roofline) / series.time)}%` : "–"), "number optional"],
      ["SNR", (series) => (series.snr === undefined ? "–" : `${series.snr.toFixed(1)} dB`), "number optional"],
      ["Worst z", (series) => series.z?.toFixed(2) ?? "–", "number optional"],
      ["Status", (series) => html("span", { class: isFailing(series) && "worse" }, hasEnded(series) ? "no longer run" : series.status)],
    ], 100),
  ];
}

function differenceOf(series, base, head) {
  const [time, error] = ["time", "error"].map((metric) => [figure(series, metric, base), figure(series, metric, head)]);
  const ran = [0, 1].map((side) => time[side] !== undefined || error[side] !== undefined);
  const [timeRatio, errorRatio] = [time, error].map(([from, to]) => (from && to ? to / from : undefined));
  const note = time[1] === null ? "fails" : time[0] === null && ran[1] ? "fixed" : !ran[0] ? "new" : !ran[1] ? "gone" : "";
  const size = note === "fails" ? Infinity : note ? 1e3 : Math.max(...[timeRatio, errorRatio].map((ratio) => Math.abs(Math.log(ratio ?? 1))));
  return { series, time, timeRatio, errorRatio, note, size, ran: ran[0] || ran[1] };
}

async function commitsView() {
  const last = data.commits.length - 1;
  const [base, head] = [["base", Math.max(last - 1, 0)], ["head", last]].map(([key, otherwise]) =>
    state().has(key) ? data.commits.findIndex((commit) => commit.id === state().get(key)) : otherwise);
  const options = data.commits.map((commit, i) => [commit.id, `${shortId(i)} ${commit.subject.slice(0, 50)}`]).reverse();
  const controls = html("div", { class: "controls" }, [["base", "Base", base], ["head", "Head", head]].map(([key, label, commit]) =>
    html("label", {}, `${label} `, choice(key, label, options, data.commits[commit]?.id))));
  if (base < 0 || head < 0) return [html("h1", {}, "This history has no such commit"), controls];
  const series = data.series.filter(filter());
  await Promise.all(series.flatMap((one) => [tileName(one, base), tileName(one, head)]).map(loadTile));
  const rows = series.map((one) => differenceOf(one, base, head)).filter((row) => row.ran).sort((a, b) => b.size - a.size || 0);
  const timed = rows.filter((row) => row.timeRatio);
  const mean = Math.exp(sum(timed, (row) => Math.log(row.timeRatio)) / timed.length);
  const mark = (ratio, noise) => (ratio ? ratioMark(ratio, Math.abs(Math.log(ratio)) > noise) : "–");
  return [
    html("h1", {}, "Two commits"),
    controls,
    faint(commitLine(base), " → ", commitLine(head)),
    timed.length > 0 && html("p", {}, `Time over the ${plural(timed.length, "case")} that both have, as a geometric mean: `, mark(mean, 0.02), ". Changes within a case's noise are grey."),
    table(rows, [
      ["Case", (row) => caseLink(row.series)],
      ...testbedColumn((row) => row.series),
      ["Base", (row) => figureText("time", row.time[0]), "number optional"],
      ["Head", (row) => figureText("time", row.time[1]), "number optional"],
      ["Time", (row) => mark(row.timeRatio, Math.max(3 * Math.SQRT2 * (row.series.noise || 0.05), 0.02)), "number"],
      ["Error", (row) => mark(row.errorRatio, 0.05), "number"],
      ["Note", (row) => html("span", { class: row.note === "fails" && "worse" }, row.note)],
    ]),
  ];
}

function coverageCell(all) {
  const current = all.filter((series) => !hasEnded(series));
  const failing = current.filter(isFailing).length;
  if (all.length === 0) return html("span", { class: "worse" }, "○ never ran");
  if (failing > 0) return html("span", { class: "worse" }, `✕ ${failing} of ${current.length} fail`);
  const last = extent(all.map((series) => series.last))[1];
  return [`✓ ${plural(current.length || all.length, "case")}`, last < data.commits.length - 1 && html("span", { class: "faint" }, `, last at ${shortId(last)}`)];
}

function coverageView() {
  const chosen = filter();
  const testbeds = data.testbeds.map((testbed) => testbed.id).filter((id) => (state().get("testbed") ?? id) === id);
  // A variant that never ran has no testbed to filter by.
  const series = data.series.filter((one) => chosen({ ...one, testbed: state().get("testbed") }));
  const rows = [...groupBy(series, (one) => `${one.op}/${one.variant}`)].sort(([a], [b]) => a.localeCompare(b)).map(([, all]) => all);
  return [
    html("h1", {}, "What ran where"),
    table(rows, [
      ["Op", (all) => all[0].op || "Google Benchmark"],
      ["Variant", (all) => html("a", { href: addressWith({ view: "cases", q: all[0].op && `${all[0].op}/${all[0].variant}/` }) }, all[0].variant || "all")],
      ...testbeds.map((id) => [testbedName(id), (all) => coverageCell(all.filter((one) => one.testbed === id && hasRun(one)))]),
      ["Why not", (all) => !all.some(hasRun) && all[0].reason, "faint optional"],
    ], 200),
    section("Testbeds", data.testbeds, [["Name", (testbed) => testbedName(testbed.id)], ["Is", (testbed) => testbed.description]]),
  ];
}

// One case: its time above its error, on one axis of commits.
function pointsOf(series, metric) {
  const points = [];
  for (let commit = series.first; commit <= series.last; ++commit) {
    const value = figure(series, metric, commit);
    if (value !== undefined) points.push({ commit, value });
  }
  return points;
}

// Each level between steps, and twice the noise to either side of it.
function noiseBands(series, points, steps, x, y) {
  const starts = [series.first, ...steps.map((step) => step.commit).sort((a, b) => a - b), series.last + 1];
  return starts.slice(1).map((end, i) => {
    const values = points.filter((point) => point.commit >= starts[i] && point.commit < end).map((point) => point.value).sort((a, b) => a - b);
    const [top, bottom] = [2, -2].map((sigmas) => y(values[values.length >> 1] * Math.exp(sigmas * series.noise)));
    return values.length > 0 && svg("rect", { class: "band", x: x(starts[i] - 0.5), width: x(end) - x(starts[i]), y: top, height: bottom - top });
  });
}

function panel(series, metric, x, top, bottom) {
  const all = pointsOf(series, metric);
  const points = all.filter((point) => point.value !== null);
  const steps = data.changes.filter((change) => change.series === series.number && change.metric === metric);
  const title = svg("text", { class: "label", x: 0, y: top - 18 }, metric === "time" ? "Time" : "Error (RMS, in units of the limit's sigma, or integer steps)");
  const failures = all.filter((point) => point.value === null)
    .map((point) => svg("text", { class: "worse", x: x(point.commit), y: bottom, "text-anchor": "middle" }, "✕"));
  if (points.length === 0) return [title, failures, svg("text", { x: x.left, y: (top + bottom) / 2 }, "Not measured")];
  const spread = metric === "time" ? Math.exp(2 * series.noise) : 1;
  const y = logScale(points.flatMap((point) => [point.value / spread, point.value * spread]), bottom, top);
  const path = all.map((point, i) => point.value === null ? "" : `${i > 0 && all[i - 1].value !== null ? "L" : "M"}${x(point.commit).toFixed(1)} ${y(point.value).toFixed(1)}`);
  return [
    title,
    horizontalGrid(y, x.left, x.right, (tick) => figureText(metric, tick)),
    metric === "time" && noiseBands(series, points, steps, x, y),
    svg("path", { class: "trace", d: path.join("") }),
    points.length <= 120 && points.map((point) => svg("circle", { class: "dot", cx: x(point.commit), cy: y(point.value), r: 2 })),
    failures,
    steps.map((step) => [
      svg("line", { class: direction(ratioOf(step)), x1: x(step.commit - 0.5), x2: x(step.commit - 0.5), y1: top, y2: bottom }),
      svg("text", { class: direction(ratioOf(step)), x: Math.min(x(step.commit - 0.5), x.right - 24), y: top - 3, "text-anchor": "middle" }, ratioText(ratioOf(step))),
    ]),
  ];
}

function historyChart(series) {
  const [width, left, height] = [pageWidth(), 62, 440];
  const right = width - 10;
  const count = series.last - series.first + 1;
  const x = Object.assign((commit) => left + ((commit - series.first + 0.5) / count) * (right - left), { left, right });
  const labels = Math.min(count, Math.max(Math.floor(width / 130), 1));
  const ticks = Array.from({ length: labels }, (_, i) => series.first + Math.floor(((i + 0.5) * count) / labels));
  const cursor = svg("line", { class: "cursor", y1: 34, y2: height - 24 });
  const readout = html("p", { class: "readout", "aria-live": "polite" });
  let at;
  function point(commit) {
    at = Math.min(Math.max(commit, series.first), series.last);
    fill(cursor, { x1: x(at), x2: x(at) }, []);
    readout.replaceChildren(commitLine(at), html("br"), `Time ${figureText("time", figure(series, "time", at))} · error ${figureText("error", figure(series, "error", at))} · ${data.commits[at].date.slice(0, 10)}`);
  }
  const chart = frame(width, height, "Time and error over commits. The arrow keys move through them.",
    panel(series, "time", x, 34, 250), panel(series, "error", x, 300, height - 24), cursor,
    ticks.map((commit) => svg("text", { x: x(commit), y: height - 6, "text-anchor": "middle" }, shortId(commit))));
  const follow = (event) => point(series.first + Math.floor(((event.clientX - chart.getBoundingClientRect().left - left) / (right - left)) * count));
  fill(chart, {
    tabindex: 0,
    pointermove: follow,
    pointerdown: follow,
    keydown(event) {
      const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -25, PageDown: 25, Home: -count, End: count }[event.key];
      if (move === undefined) return;
      event.preventDefault();
      point(at + move);
    },
  }, []);
  point(series.last);
  return [chart, readout];
}

async function caseView() {
  const all = data.series.filter((series) => series.id === state().get("case"));
  const series = all.find((one) => one.testbed === state().get("on")) ?? all.find(hasRun) ?? all[0];
  if (!series) return html("h1", {}, "There is no such case");
  await Promise.all(tileRow(series).map(loadTile));
  return [
    html("h1", {}, series.id),
    faint([series.name, series.peer && "a peer", testbedOf(series.testbed)?.description].filter(Boolean).join(" · ")),
    series.status !== "ok" && html("p", { class: isFailing(series) && "worse" }, `${series.status}: ${series.reason ?? ""}`),
    all.filter(hasRun).length > 1 && html("div", { class: "controls" }, choice("on", "Testbed", all.filter(hasRun).map((one) => [one.testbed, testbedName(one.testbed)]), series.testbed)),
    historyChart(series),
    faint("The band is twice the noise between runs. Dashed lines are steps, and ✕ is a failure."),
    section("Steps", data.changes.filter((change) => change.series === series.number), stepColumns(false)),
  ];
}

// Precision modes at the latest commit: speed against error, and the roofline.
const plotWidth = () => (pageWidth() >= 984 ? (pageWidth() - 24) / 2 : pageWidth());

// A total for each variant that ran all of the problems; the others cannot be set beside them.
function totalsOf(series) {
  const problems = distinct(series.map((one) => one.problem)).length;
  return [...groupBy(series, (one) => one.variant).values()].map((own) => ({
    ...own[0],
    shapes: own.length,
    isWhole: own.length === problems,
    time: sum(own, (one) => one.time * (one.uses ?? 1)),
    snr: extent(own.map((one) => one.snr))[0],
  }));
}

function speedErrorPlot(totals) {
  const [width, height, left, top] = [plotWidth(), 290, 58, 24];
  const bottom = height - 36;
  const x = linearScale(totals.map((total) => total.snr), left, width - 110, 8);
  const y = logScale(totals.map((total) => total.time), bottom, top);
  const isUnbeaten = (total) => !totals.some((other) => other.time < total.time && other.snr > total.snr - 1);
  // Labels move up until they clear those below them.
  const placed = [];
  const labelled = [...totals].sort((a, b) => a.time - b.time).map((total) => {
    const near = totals.map((other) => x(other.snr)).filter((across) => Math.abs(across - x(total.snr)) < 40);
    const place = { x: Math.max(...near), y: y(total.time) };
    for (const other of placed) {
      if (Math.abs(other.x - place.x) < 120) place.y = Math.min(place.y, other.y - 11);
    }
    placed.push(place);
    return [
      mark(x(total.snr), y(total.time), total, `${total.variant}: ${timeText(total.time)}, ${total.snr} dB`),
      svg("text", { class: isUnbeaten(total) && "label", x: place.x + 10, y: place.y + 4 }, total.variant + (isUnbeaten(total) ? " ★" : "")),
    ];
  });
  return frame(width, height, "Time against signal-to-noise ratio", horizontalGrid(y, left, width - 8, timeText),
    verticalGrid(x, top, bottom, short), axisTitles(width, height, "Worst SNR, dB: more accurate →", "Time: lower is faster"), labelled);
}

function workloadPlot(series) {
  const totals = totalsOf(series);
  const whole = totals.filter((total) => total.isWhole);
  const partial = totals.filter((total) => !total.isWhole).map((total) => total.variant);
  const { op, workload, problem, name } = series[0];
  const problems = distinct(series.map((one) => one.problem)).length;
  return html("div", {},
    html("h2", {}, problems === 1 ? `${op} · ${name ?? problem}` : `${op} · ${workload ?? "shapes"} · ${problems} shapes`),
    whole.length > 0 && speedErrorPlot(whole),
    partial.length > 0 && faint(`Left out, since they ran only some shapes: ${partial.join(", ")}`));
}

function rooflinePlot(series, ceilings) {
  const [width, height, left, top] = [pageWidth(), 380, 58, 24];
  const bottom = height - 36;
  const peaks = ceilings.filter((ceiling) => ceiling.precision);
  const slopes = ceilings.filter((ceiling) => !ceiling.precision).filter((_, i, all) => i === 0 || i === all.length - 1);
  const rate = (one) => one.operations / one.time;
  const x = logScale(series.map((one) => one.operations / one.bytes), left, width - 8);
  const y = logScale([...series.map(rate), ...peaks.map((peak) => peak.rate / 1e9)], bottom, top);
  const roof = peaks.length > 0 ? extent(peaks.map((peak) => peak.rate / 1e9))[1] : y.high;
  const slopeLine = ({ rate: bandwidth, bytes }) => {
    const gigabytes = bandwidth / 1e9;
    const [from, to] = [Math.max(x.low, y.low / gigabytes), Math.min(x.high, roof / gigabytes)];
    return from < to && [
      svg("line", { class: "cursor", x1: x(from), y1: y(from * gigabytes), x2: x(to), y2: y(to * gigabytes) }),
      svg("text", { x: x(from) + 8, y: y(from * gigabytes) + 12 }, `${short(gigabytes)} GB/s over ${bytes / 1024} KiB`),
    ];
  };
  return frame(width, height, "Throughput against arithmetic intensity", horizontalGrid(y, left, width - 8, short),
    verticalGrid(x, top, bottom, short), axisTitles(width, height, "Operations per byte", "Billion operations a second"),
    slopes.map(slopeLine),
    peaks.map((peak) => [
      svg("line", { x1: left, x2: width - 8, y1: y(peak.rate / 1e9), y2: y(peak.rate / 1e9), style: `stroke:${colourOf(peak.precision)}` }),
      svg("text", { x: left + 6, y: y(peak.rate / 1e9) - 4 }, `${peak.precision} peak`),
    ]),
    series.map((one) => mark(x(one.operations / one.bytes), y(rate(one)), one, `${one.id}: ${short(rate(one))} billion a second`)));
}

function precisionView() {
  const chosen = filter();
  const current = data.series.filter((series) => series.time && !hasEnded(series) && chosen(series));
  const byShape = state().get("by") === "shape";
  const views = [...groupBy(current, (series) => series.testbed)].map(([testbed, series]) => {
    const groups = [...groupBy(series.filter((one) => one.snr !== undefined), (one) => JSON.stringify([one.op, byShape ? one.problem : one.workload])).values()];
    const sized = series.filter((one) => one.operations && one.bytes);
    return [
      data.testbeds.length > 1 && html("h1", {}, testbedName(testbed)),
      html("div", { class: "plots" }, groups.slice(0, 60).map(workloadPlot)),
      groups.length > 60 && faint(`${groups.length - 60} more: search to see them.`),
      sized.length > 0 && [html("h2", {}, "Roofline"), rooflinePlot(sized, testbedOf(testbed)?.ceilings ?? [])],
    ];
  });
  return [
    html("h1", {}, "Speed against error"),
    legend(distinct(current.map((series) => series.precision))),
    faint("★ No other variant is both faster and as accurate. Times are weighted by how often a network uses each shape."),
    html("div", { class: "controls" }, choice("by", "Plots", [["", "A plot for each op and workload"], ["shape", "A plot for each shape"]])),
    current.some((series) => series.snr !== undefined) || faint("No case that matches has both a time and an SNR."),
    views,
  ].filter((part) => part !== true);
}

// A model's error by depth, in each precision mode.
const data = JSON.parse(document.getElementById("data").textContent);
const finestDb = 160; // Beyond fp32. Anything finer is drawn there.
const coarsestDb = -20;
const palette = ["f32", "int8", "bf16", "f16", "faint", "text"];
const modeColour = (index) => `var(--${palette[index % palette.length]})`;

// `figure` is "accumulated" or "isolated". Only the first is joined by a line.
function depthPlot(title, figure) {
  const [width, height, left, top] = [pageWidth(), 310, 58, 24];
  const bottom = height - 36;
  const x = linearScale([1, data.modes[0].layers.length], left, width - 8, 0.5);
  const y = linearScale([coarsestDb, finestDb], top, bottom, 0);
  x.ticks = x.ticks.filter(Number.isInteger);
  const traces = data.modes.map((mode, index) => {
    const points = mode.layers
      .map((layer, depth) => ({ layer, db: layer[figure], x: x(depth + 1) }))
      .filter(({ layer, db }) => layer.isBad || db !== null)
      .map((point) => ({ ...point, y: y(Math.min(Math.max(point.db ?? coarsestDb, coarsestDb), finestDb)) }));
    const dots = points.map(({ layer, db, x: cx, y: cy }) =>
      svg("circle", { cx, cy, r: layer.isBad ? 6 : 3, style: `fill:${modeColour(index)}${layer.isBad ? ";stroke:var(--worse);stroke-width:3" : ""}` },
        svg("title", {}, `${layer.label}, ${db === null ? "no result" : `${db.toFixed(1)} dB`}`)));
    const line = svg("polyline", { class: "trace", style: `stroke:${modeColour(index)}`, points: points.map((point) => `${point.x},${point.y}`).join(" ") });
    return [figure === "accumulated" && line, dots];
  });
  return [html("h2", {}, title), frame(width, height, title, horizontalGrid(y, left, width - 8, short),
    verticalGrid(x, top, bottom, String), axisTitles(width, height, "Layer", "SNR, dB: higher on the page is more error"), traces)];
}

if (matchMedia("(prefers-color-scheme: dark)").matches) document.documentElement.dataset.theme = "dark";
document.title = `${data.model} · kernelgate`;
fill(document.querySelector("main"), {}, [
  html("h1", {}, data.model),
  data.modes.map((mode, index) => html("p", {}, html("b", { style: `color:${modeColour(index)}` }, `● ${mode.name} `), mode.summary)),
  faint("A ring marks a kernel past its limit."),
  depthPlot("Accumulated error", "accumulated"),
  depthPlot("Error in isolation", "isolated"),
  html("h2", {}, "Layers"),
  html("pre", {}, data.table),
]);

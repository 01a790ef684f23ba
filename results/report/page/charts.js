// Scales, axes and marks.
function extent(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

function roundTicks(low, high) {
  const rough = (high - low) / 5;
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function linearScale(values, from, to, leastMargin) {
  let [low, high] = extent(values);
  const margin = Math.max((high - low) * 0.08, leastMargin);
  [low, high] = [low - margin, high + margin];
  return Object.assign((value) => from + ((value - low) / (high - low)) * (to - from), { ticks: roundTicks(low, high), low, high });
}

function logScale(values, from, to) {
  const logs = linearScale(values.map(Math.log), from, to, 0.04);
  const [low, high] = [Math.exp(logs.low), Math.exp(logs.high)];
  let ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power < high; power += Math.ceil(Math.log10(high / low) / 6)) {
    for (const digit of high / low > 300 ? [1] : [1, 2, 5]) ticks.push(digit * 10 ** power);
  }
  ticks = high / low < 6 ? roundTicks(low, high) : ticks.filter((tick) => tick > low && tick < high);
  return Object.assign((value) => logs(Math.log(value)), { ticks, low, high });
}

const horizontalGrid = (y, left, right, text) => y.ticks.map((tick) => [
  svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
  svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, text(tick)),
]);

const verticalGrid = (x, top, bottom, text) => x.ticks.map((tick) => [
  svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
  svg("text", { x: x(tick), y: bottom + 15, "text-anchor": "middle" }, text(tick)),
]);

const shapes = new Map([
  ["f32", ["●", "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"]],
  ["bf16", ["◆", "M0-6L6 0L0 6L-6 0Z"]],
  ["f16", ["▲", "M0-6L6 5H-6Z"]],
  ["int8", ["■", "M-4.5-4.5h9v9h-9Z"]],
]);
const knownPrecision = (precision) => (shapes.has(precision) ? precision : "f32");
const colourOf = (precision) => `var(--${knownPrecision(precision)})`;

// Shape and colour give the precision, and a peer is hollow.
function mark(x, y, { precision, peer }, title) {
  const style = `stroke:${colourOf(precision)};stroke-width:1.8;fill:${peer ? "var(--page)" : colourOf(precision)}`;
  return svg("path", { d: shapes.get(knownPrecision(precision))[1], transform: `translate(${x} ${y})`, style }, svg("title", {}, title));
}

const legend = (precisions) => faint(
  precisions.map((precision) => [html("span", { style: `color:${colourOf(precision)}` }, shapes.get(knownPrecision(precision))[0]), ` ${precision}\u2003`]),
  "Hollow marks are peers.");

const pageWidth = () => document.querySelector("main").clientWidth;

function frame(width, height, label, ...children) {
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);
}

function axisTitles(width, height, across, up) {
  return [svg("text", { x: width - 8, y: height - 2, "text-anchor": "end" }, across), svg("text", { x: 0, y: 11 }, up)];
}

// Building the page. Text only ever becomes a text node or an attribute, never markup.
function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value !== undefined && value !== false) element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== undefined && child !== null && child !== false) element.append(child);
  }
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const short = (value) => String(Number(value.toPrecision(3)));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const faint = (...text) => html("p", { class: "faint" }, text);

function timeText(nanoseconds) {
  if (!nanoseconds) return "–";
  const unit = Math.min(Math.max(Math.floor(Math.log10(nanoseconds * 1.0005) / 3), 0), 3);
  return `${short(nanoseconds / 1000 ** unit)} ${["ns", "µs", "ms", "s"][unit]}`;
}

const figureText = (metric, value) =>
  value === null ? "failed" : value === undefined ? "–" : metric === "time" ? timeText(value) : short(value);

function ratioText(ratio) {
  if (Math.abs(ratio - 1) < 0.001) return "same";
  return ratio >= 3 ? `▲ ${short(ratio)}×` : `${ratio > 1 ? "▲ +" : "▼ −"}${(100 * Math.abs(ratio - 1)).toFixed(1)}%`;
}
const direction = (ratio) => (ratio > 1 ? "worse" : "better");
const ratioMark = (ratio, matters = true) => html("span", { class: matters ? direction(ratio) : "faint" }, ratioText(ratio));

// A column is [heading, the cell of a row, optional classes]. Long tables grow on request.
function table(rows, columns, page = 50) {
  const body = html("tbody");
  const more = html("button", { type: "button", click: () => grow() });
  function grow() {
    for (const row of rows.slice(body.rows.length, body.rows.length + page)) {
      body.append(html("tr", {}, columns.map(([, cell, classes]) => html("td", { class: classes }, cell(row)))));
    }
    page *= 2;
    more.textContent = `Show more (${rows.length - body.rows.length} left)`;
    more.hidden = body.rows.length === rows.length;
  }
  grow();
  const head = html("tr", {}, columns.map(([heading, , classes]) => html("th", { scope: "col", class: classes }, heading)));
  return [html("div", { class: "scroll" }, html("table", {}, html("thead", {}, head), body)), html("p", {}, more)];
}

const section = (heading, rows, columns, page) => rows.length > 0 && [html("h2", {}, heading), table(rows, columns, page)];

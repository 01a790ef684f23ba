// Links and controls that the views share.
const shortId = (commit) => data.commits[commit].id.slice(0, /^[0-9a-f]{20,}$/.test(data.commits[commit].id) ? 8 : 24);

function commitLink(commit) {
  const href = data.address && data.address + encodeURIComponent(data.commits[commit].id);
  return html(href ? "a" : "span", { class: "id", href: href || undefined, rel: href ? "noreferrer" : undefined }, shortId(commit));
}
const commitLine = (commit) => html("span", {}, commitLink(commit), " ", data.commits[commit].subject);

const caseLink = (series) =>
  html("a", { class: "id", href: addressWith({ view: "case", case: series.id, on: series.testbed }) }, series.id);

const testbedColumn = (seriesOf) =>
  data.testbeds.length > 1 ? [["Testbed", (row) => testbedName(seriesOf(row).testbed), "optional faint"]] : [];

// A list whose choice is kept in the URL. Options are [value, text].
function choice(key, label, options, chosen = state().get(key) ?? "") {
  const change = (event) => { location.hash = addressWith({ [key]: event.target.value }); };
  return html("select", { id: `choose-${key}`, "aria-label": label, change },
    options.map(([value, text]) => html("option", { value, selected: value === chosen && "" }, text)));
}

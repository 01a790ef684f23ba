// The history's contents, the tiles that are loaded on demand, and the state that the URL holds.
const data = JSON.parse(document.getElementById("data").textContent);
data.series.forEach((series, number) => Object.assign(series, { number, noise: data.noise[number] }));
const hasRun = (series) => series.status !== "unavailable" && series.status !== "unsupported";
const isFailing = (series) => series.status === "failed" || series.status === "crashed";

// A series has ended once its testbed has run its op and workload at a later commit without it.
const lastCommits = new Map();
const groupOf = (series) => JSON.stringify([series.testbed, series.op, series.workload]);
for (const series of data.series) {
  lastCommits.set(groupOf(series), Math.max(lastCommits.get(groupOf(series)) ?? 0, series.last));
}
const hasEnded = (series) => series.last < lastCommits.get(groupOf(series));

const testbedOf = (id) => data.testbeds.find((testbed) => testbed.id === id);
function testbedName(id) {
  const description = testbedOf(id)?.description ?? "unknown";
  return `${/model name ([^,;]*)/.exec(description)?.[1] ?? description.split(/[,;]/)[0]} ${id.slice(0, 6)}`;
}

const tiles = new Map();
const requests = new Map();

// A list has a hole where there is no figure and null for a failure; the rest are steps of a logarithm.
function addTile(name, stepsPerLog, rows) {
  const decode = (list) => {
    let level = 0;
    return list.map((step) => (step === null ? null : Math.exp((level += step) / stepsPerLog)));
  };
  tiles.set(name, rows.map(([time, error]) => ({ time: decode(time), error: decode(error) })));
}

// As a script, since a page on file:// may not fetch.
async function loadTile(name) {
  if (!name || tiles.has(name)) return;
  if (!requests.has(name)) {
    requests.set(name, new Promise((onload, fail) => {
      const onerror = () => fail(new Error("Some data are missing. If the site has just been updated, reload it."));
      document.head.append(Object.assign(document.createElement("script"), { src: `kernelgate-tiles/${name}.js`, onload, onerror }));
    }));
  }
  await requests.get(name);
}

const tileRow = (series) => data.tiles[Math.floor(series.number / data.tileSeries)];
const tileName = (series, commit) => tileRow(series)[Math.floor(commit / data.tileCommits)];

// From a tile that is loaded: a number, null for a failure, or undefined.
function figure(series, metric, commit) {
  return tiles.get(tileName(series, commit))?.[series.number % data.tileSeries][metric][commit % data.tileCommits];
}

const state = () => new URLSearchParams(location.hash.slice(1));

// The address of the present state with some keys changed; an empty value drops its key.
function addressWith(changes) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  return `#${next}`;
}

// Tests a series against the search and the filters.
function filter() {
  const chosen = state();
  const words = (chosen.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const keys = ["op", "precision", "testbed"].filter((key) => chosen.has(key));
  return (series) => {
    const text = `${series.id} ${series.name ?? ""} ${series.workload ?? ""}`.toLowerCase();
    return keys.every((key) => series[key] === chosen.get(key)) && words.every((word) => text.includes(word));
  };
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

const distinct = (values) => [...new Set(values)].filter(Boolean).sort();
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

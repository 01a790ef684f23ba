// Navigation, filters and the theme.
const views = new Map([
  ["overview", ["Overview", overview]],
  ["cases", ["Cases", casesView]],
  ["precision", ["Precision", precisionView]],
  ["commits", ["Two commits", commitsView]],
  ["coverage", ["Coverage", coverageView]],
  ["case", [undefined, caseView]],
]);
if (data.isReport) views.delete("commits");
if (data.isReport && !data.findings) views.delete("overview");
const firstView = views.has("overview") ? "overview" : "precision";

function drawControls(view) {
  const isDark = (state().get("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const theme = document.getElementById("theme");
  theme.textContent = isDark ? "Light" : "Dark";
  theme.onclick = () => { location.hash = addressWith({ theme: isDark ? "light" : "dark" }); };

  document.querySelector("nav").replaceChildren(...[...views].filter(([, [title]]) => title).map(([key, [title]]) =>
    html("a", { id: `view-${key}`, href: addressWith({ view: key, case: "", on: "" }), "aria-current": key === view && "page" }, title)));

  const search = document.getElementById("search");
  if (search.value !== (state().get("q") ?? "")) search.value = state().get("q") ?? "";
  document.querySelectorAll("#filters select").forEach((list) => list.remove());
  for (const [key, text] of [["op", String], ["precision", String], ["testbed", testbedName]]) {
    const values = distinct([...data.series.map((series) => series[key]), state().get(key)]);
    if (values.length > 1 || state().has(key)) search.form.append(choice(key, key, [["", `Every ${key}`], ...values.map((value) => [value, text(value)])]));
  }
}

let drawings = 0;
let shown;

async function draw() {
  const drawing = ++drawings;
  const view = views.has(state().get("view")) ? state().get("view") : firstView;
  const focus = document.activeElement.id;
  drawControls(view);
  let content;
  try {
    content = await views.get(view)[1]();
  } catch (error) {
    content = html("p", { class: "worse", role: "alert" }, error.message);
  }
  if (drawing !== drawings) return;
  const main = document.querySelector("main");
  main.replaceChildren(html("div", {}, content));
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · kernelgate`;
  const place = `${view} ${state().get("case")}`;
  if (shown !== undefined && place !== shown) scrollTo(0, 0);
  if (shown !== undefined) (document.getElementById(focus) ?? main).focus({ preventScroll: true });
  shown = place;
}

function start() {
  const search = html("input", {
    id: "search", type: "search", placeholder: "Search cases ( / )", "aria-label": "Search cases",
    input() {
      const leavesCase = state().get("view") === "case";
      location.replace(addressWith({ q: search.value, ...(leavesCase && { view: "cases", case: "", on: "" }) }));
    },
  });
  fill(document.getElementById("filters"), { submit: (event) => event.preventDefault() }, [search]);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) draw();
    width = innerWidth;
  });
  addEventListener("hashchange", draw);
  draw();
}


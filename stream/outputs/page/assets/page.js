// Draws the whole page from `models` and what the reader has picked. Drawing twice changes nothing.

const report = JSON.parse(byId("data").textContent);
let models = report?.models ?? [];
const details = new Map(models.map((model) => [model.name, model.detail]));
let printing = false;

// The first choice is kept, so that the page does not switch models under its reader.
function chosenModel() {
  if (!models.some((model) => model.name === picked.get("model"))) picked.set("model", worstFirst(models)[0].name);
  return models.find((model) => model.name === picked.get("model"));
}

function showStatus() {
  const model = chosenModel();
  showModels(models, model);
  showVerdict(model);
  showChanges(model);
  const lines = [...model.losses, ...(chosenPlan()?.blindSpots ?? [])];
  if (show("unseen-card", lines.length)) fill("unseen", lines.map((text) => el("li", {}, text)));
}

function chosenPlan() {
  const plans = details.get(chosenModel().name)?.plans ?? [];
  byId("plan").parentElement.hidden = plans.length < 2;
  return choose("plan", plans, (plan) => String(plan.periods[0].start), plans.at(-1), (plan) => plan.periods.at(-1).name);
}

// Gives two positions in a series: one for figures of decisions, and one for those that need labels.
function chosenPeriods(plan) {
  const columns = columnsOf(plan);
  const [newest, mature, all] = [0, 1, 2].map((offset) => columns.length + offset);
  const options = [
    { key: "newest", at: newest, label: "the newest window" },
    { key: "all", at: all, label: `all ${counted(plan.windows, "window")}` },
    ...columns.map((column, at) => ({ key: String(column.start), at, label: column.name })),
  ];
  // Where windows are small enough to be pooled, one alone is mostly noise.
  if (columns.length < plan.windows) options.unshift({ key: "latest", at: newest - 1, label: "the newest column" });
  const { at } = choose("period", options, (option) => option.key, options[0], (option) => option.label);
  show("period-bar", plan.windows > 1);
  const isYoung = at === newest ? plan.periods[mature].start !== plan.periods[newest].start : at === newest - 1 && !plan.mature[at];
  return [at, isYoung && plan.mature.includes(true) ? mature : at];
}

function showScope(plan, notes) {
  const { name, events } = plan.periods.at(-1);
  const windows = `${counted(events, "event")} in ${counted(plan.windows, "window")} of ${plan.window}`;
  fill("scope",
    !plan.isRows ? `${windows}, ${name}. ` : plan.windows > 1 ? `${windows}. Row order is not time. ` : `${counted(events, "event")}. `,
    columnsOf(plan).length < plan.windows && `Charts pool them into ${counted(columnsOf(plan).length, "column")}. `,
    notes.join(" "));
}

function render() {
  if (!models.length) return;
  showStatus();
  const plan = chosenPlan();
  show("provenance-card", plan);
  if (!show("detail", plan)) return;
  const { incidents, notes } = details.get(chosenModel().name);
  const periods = chosenPeriods(plan);
  byId("detail").classList.toggle("single", columnsOf(plan).length < 2);
  showScope(plan, notes);
  showIncidents(plan, incidents);
  showHeat(plan);
  showFields(plan, ...periods);
  showFairness(plan, ...periods);
  showPerformance(plan, ...periods);
  showConcept(plan);
  if (show("watches-card", plan.watches.length)) {
    const watches = [...plan.watches].sort((a, b) => a.name.localeCompare(b.name));
    drawEvidence("evidence", plan, choose("watch", watches, (watch) => watch.name, plan.watches[0]), 170);
  }
  fill("facts", plan.facts.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
  fill("config", plan.config);
}

function pick(choices, target) {
  for (const [control, value] of Object.entries(choices)) picked.set(control, value);
  render();
  if (!report && "model" in choices) fetchDetail();
  if (target) byId(target).scrollIntoView({ behavior: "smooth", block: "nearest" });
}

function setPrinting(isPrinting) {
  printing = isPrinting;
  document.body.classList.toggle("printing", printing);
  document.querySelector("details").open = printing;
  render();
}

document.addEventListener("change", ({ target }) => pick({ [target.id]: target.value }));
document.addEventListener("click", ({ target }) => {
  const data = target.closest("[data-pick]")?.dataset;
  if (data) pick({ [data.pick]: data.value }, data.go);
});
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

let drawnWidth = byId("verdict").clientWidth;
new ResizeObserver(() => {
  if (drawnWidth === byId("verdict").clientWidth) return;
  drawnWidth = byId("verdict").clientWidth;
  requestAnimationFrame(render);
}).observe(byId("verdict"));

if (report) fill("pulse", "Report, as of its last window");
render();

// Draws the whole page from `models`, `details` and the view. Drawing twice changes nothing.

const report = JSON.parse(byId("data").textContent);
let models = report?.models ?? [];
const details = new Map(models.map((model) => [model.name, model.detail]));
// A link from an alert names evidence that may not have been fetched yet.
let isSeeking = true;

// The first choice is kept, so that the page does not switch models under its reader.
function chosenModel() {
  const named = models.find((model) => model.name === view.get("model"));
  const model = named ?? worstFirst(models)[0];
  if (!view.get("model") && model.name) go(changed({ model: model.name }), false);
  return model;
}

function showStatus() {
  const model = chosenModel();
  showModels(models, model);
  showVerdict(model);
  const lines = [...model.losses, ...(planOf(details.get(model.name))?.blindSpots ?? [])];
  if (show("unseen-card", lines.length)) fill("unseen", lines.map((text) => el("li", {}, text)));
}

function chosenPlan(detail) {
  const plans = detail?.plans ?? [];
  show("plan-label", plans.length > 1);
  return choose("plan", plans, (plan) => String(plan.periods[0].start), planOf(detail), (plan) => plan.name);
}

function showScope(plan, notes) {
  fill("scope",
    `${counted(plan.events, "event")} in ${counted(plan.windows, "window")} of ${plan.window}`,
    plan.isRows ? ". Row order is not time. " : `, ${plan.name}. `,
    plan.columns < plan.windows && `The charts pool them into ${plan.columns} steps. `,
    notes.join(" "));
}

function render() {
  if (!models.length) return;
  const model = chosenModel();
  const detail = details.get(model.name);
  const evidence = chosenEvidence(detail?.changes ?? []);
  view.evidence = evidence?.view ?? {};
  showStatus();
  const plan = chosenPlan(detail);
  show("provenance-card", plan);
  if (!show("detail", plan)) return;
  document.body.classList.toggle("single", plan.columns < 2);
  document.body.classList.toggle("comparison", "differences" in detail);
  const sides = chosenSides(model, plan);
  showCover(model, sides, detail);
  showDifferences(detail, plan);
  showChanges(detail, evidence, sides[0]);
  showFocus(evidence, sides[0]);
  showScope(plan, detail.notes);
  showTimeline(sides[0], detail.changes);
  showHeat(sides[0]);
  showSegments(model, sides[0]);
  for (const section of [showLimits, showPerformance, showBands, showFairness, showFields, showConcept, showWatches]) section(sides);
  fill("facts", plan.facts.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
  fill("config", plan.config);
  if (isSeeking && evidence) reveal(evidence.view.section === "fields" ? "field-panel" : `${evidence.view.section}-card`);
  isSeeking = false;
}

function reveal(id) {
  byId(id).style.scrollMarginTop = `${byId("period-bar").offsetHeight + 8}px`;
  byId(id).scrollIntoView();
  byId(id).focus({ preventScroll: true });
}

function navigate(chosen, target, isNewEntry = true) {
  isSeeking = ["change", "incident"].some((name) => chosen.get(name) !== view.chosen.get(name)) || chosen.size <= 2;
  go(chosen, isNewEntry);
  render();
  if (!report) fetchDetails();
  if (target) reveal(target);
}

function setPrinting(isPrinting) {
  view.isPrinting = isPrinting;
  document.documentElement.classList.toggle("printing", isPrinting);
  render();
}

document.addEventListener("input", ({ target }) => {
  // Another plan or model has periods of its own.
  const cleared = { plan: { period: "", against: "" }, versus: { against: "" } }[target.id];
  navigate(changed({ ...cleared, [target.id]: target.value }), null, target.type !== "search");
});
document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(new URLSearchParams(anchor.getAttribute("href").slice(1)), anchor.dataset.go);
});
addEventListener("popstate", () => navigate(new URLSearchParams(location.hash.slice(1)), null, false));
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);

let drawnWidth = byId("verdict").clientWidth;
new ResizeObserver(() => {
  if (drawnWidth === byId("verdict").clientWidth) return;
  drawnWidth = byId("verdict").clientWidth;
  requestAnimationFrame(render);
}).observe(byId("verdict"));

render();

// Every model's status, and the chosen model's verdict.

// Worst first.
const STATUSES = new Map([
  ["unknown", "? Unknown"],
  ["failed", "✕ Failed"],
  ["alerting", "◆ Alerting"],
  ["differs", "◆ They differ"],
  ["stale", "■ Stale"],
  ["catching_up", "» Catching up"],
  ["undecided", "◇ Undecided"],
  ["learning", "○ Learning"],
  ["ok", "✓ OK"],
  ["alike", "✓ Alike"],
]);
const FEW_MODELS = 8;

const badge = (model) => el("span", { class: "status", "data-status": model.status }, STATUSES.get(model.status));

function worstFirst(models) {
  const order = [...STATUSES.keys()];
  return [...models].sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status) || a.urgency - b.urgency);
}

function showModels(models, chosen) {
  document.title = `${STATUSES.get(worstFirst(models)[0].status)} · driftgauge`;
  if (!show("models-nav", models.length > 1)) return;
  show("find-model", models.length > FEW_MODELS / 2);
  const [listed, more] = folded("models", found("find-model", worstFirst(models), (model) => model.name), FEW_MODELS, "models");
  fill("models", listed.map((model) => choice(new URLSearchParams({ model: model.name }), model === chosen,
    el("span", { class: "heading" }, bold(model.name), badge(model)), note(model.headline))));
  fill("models-more", more, !listed.length && note("No model has that in its name."));
}

function showVerdict(model) {
  byId("verdict").dataset.status = model.status;
  document.body.classList.toggle("outdated", ["stale", "failed", "unknown"].includes(model.status));
  fill("verdict",
    el("p", {}, badge(model), el("span", { class: "model" }, model.name)),
    el("h1", {}, model.headline),
    el("p", {}, model.evidence),
    model.nextStep && el("p", { class: "step" }, bold("Next step"), " ", model.nextStep));
}

// What a printed report opens with.
function showCover(model, [now, other], { changes, moreChanges }) {
  const during = changes.filter(wasOpenIn(now.period));
  const critical = during.filter((change) => change.severity === "critical");
  const breached = breachedLimits(now);
  const findings = [
    moreChanges > 0 && "At least ", `${counted(during.length, "change")} in this period`, critical.length > 0 && `, ${critical.length} of them critical`, ".",
    now.plan.limits.length > 0 && ` Limits breached over the period as a whole: ${breached.join(", ") || "none"}.`,
  ];
  const lines = [
    ["Model", model.name],
    ["Period", `${periodLabel(now.period).replace(/^the .*?: /, "")}; ${counted(now.period.events, "event")}`],
    ["Reference", now.plan.reference],
    ["Findings", findings],
    other.period.kind !== "reference" && ["Compared with", other.name],
  ];
  fill("cover", el("h1", {}, "Model monitoring report"), el("dl", {}, lines.filter(Boolean).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)])), el("h2", {}, "Status when this report was made"));
}

// What `compare` found, in the order of the terminal.
function showDifferences({ differences }, plan) {
  if (!show("differences-card", differences?.length)) return;
  const what = (each) => (plan.fields.some((field) => field.name === each.field) ? link({ field: each.field }, { "data-go": "field-panel" }, each.what) : each.what);
  fill("differences", table(["What differs most", "PSI", "p-value"], differences.map((each) => [what(each), each.psi, each.p])));
}

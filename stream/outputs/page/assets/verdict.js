// Every model's status, and the chosen model's verdict.

// Worst first.
const STATUSES = new Map([
  ["unknown", "? Unknown"],
  ["failed", "✕ Failed"],
  ["alerting", "◆ Alerting"],
  ["stale", "■ Stale"],
  ["catching_up", "» Catching up"],
  ["undecided", "◇ Undecided"],
  ["learning", "○ Learning"],
  ["ok", "✓ OK"],
]);

const badge = (model) => el("span", { class: "status" }, STATUSES.get(model.status));

function worstFirst(models) {
  const order = [...STATUSES.keys()];
  return [...models].sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
}

function showModels(models, chosen) {
  show("models", models.length > 1);
  fill("models", worstFirst(models).map((model) => {
    const heading = el("span", { class: "heading" }, el("b", { title: model.name }, model.name), badge(model));
    const button = choice("model", model.name, model === chosen, heading, note(model.headline));
    button.dataset.status = model.status;
    return button;
  }));
  document.title = `${STATUSES.get(worstFirst(models)[0].status)} · driftgauge`;
}

function showVerdict(model) {
  byId("verdict").dataset.status = model.status;
  document.body.classList.toggle("outdated", ["stale", "failed", "unknown"].includes(model.status));
  const kinds = model.open.map(({ kind, count, means }) =>
    el("li", {}, el("span", { class: "count" }, count), el("b", {}, capital(kind)), note(means)));
  fill("verdict",
    el("div", {},
      el("p", {}, badge(model), el("span", { class: "model" }, model.name)),
      el("h1", {}, model.headline),
      el("p", {}, model.evidence),
      el("p", { class: "step" }, el("b", {}, "Next step"), " ", model.nextStep)),
    kinds.length > 0 && el("ul", { class: "kinds", "aria-label": "Open alerts" }, kinds));
}

const FEW_CHANGES = 4;

function showChanges({ changes, moreChanges }) {
  if (!show("changes-card", changes.length)) return;
  const [listed, more] = folded("changes", changes, printing ? changes.length : FEW_CHANGES, "changes");
  fill("changes", listed.map((change) => el("li", { "data-severity": change.isOpen ? change.severity : "over" },
    el("p", {}, el("b", {}, `${capital(change.severity)}: ${change.cause.toLowerCase()}`), note(` #${change.id} ${change.period}`)),
    el("p", {}, change.what),
    change.nextStep && el("p", { class: "note" }, `Next step: ${change.nextStep}`))));
  fill("changes-more", more, moreChanges > 0 && note(` And ${moreChanges} more.`));
}

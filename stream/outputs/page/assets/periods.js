// Every section sets two sides against each other. A side is one period of one model's plan.

const PERIOD_GROUPS = new Map([["now", ""], ["all", ""], ["reference", ""], ["labelled", ""], ["calendar", "By the calendar"], ["column", "As in the charts"], ["evidence", "Of the change or incident"]]);
const PERIOD_TITLES = { now: "the latest", all: "the whole period", labelled: "the latest with labels" };

const periodName = (period) => period.name + (period.mark ? ` (${period.mark})` : "");
const periodLabel = (period) => (period.kind in PERIOD_TITLES ? `${PERIOD_TITLES[period.kind]}: ` : "") + periodName(period);

// The period with that key or, if the plan lacks it, the one that shares most time with it.
function nearest(plan, key) {
  const [start, end] = (key ?? "").split("..").map((text) => Date.parse(text.includes("T") ? `${text}Z` : text));
  const likeness = (period) => (Math.min(period.end, end) - Math.max(period.start, start)) / (Math.max(period.end, end) - Math.min(period.start, start));
  const sharing = plan.periods.filter((period) => likeness(period) > 0);
  return plan.periods.find((period) => period.key === key) ?? sharing.sort((a, b) => likeness(b) - likeness(a))[0];
}

// The newest plan that has windows in the chosen period.
function planOf(detail) {
  const plans = detail?.plans ?? [];
  return plans.findLast((plan) => nearest(plan, view.get("period"))) ?? plans.at(-1);
}

function sideOf(plan, period, model) {
  const at = plan.periods.indexOf(period);
  return { plan, period, at, labelsAt: period.labelsAt ?? at, name: present([model, periodName(period)]).join(", ") };
}

function choosePeriod(id, plan, fallbackKey) {
  const kinds = [...PERIOD_GROUPS.keys()];
  const fallback = nearest(plan, view.get(id)) ?? nearest(plan, fallbackKey) ?? nearest(plan, "all");
  const now = plan.periods.find((period) => period.kind === "now");
  const isOffered = (period) => ({ reference: id === "against", evidence: false, labelled: period.end !== now.end })[period.kind] ?? true;
  const periods = plan.periods.filter((period) => period === fallback || isOffered(period));
  periods.sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
  return choose(id, periods, (period) => period.key, fallback, periodLabel, (period) => PERIOD_GROUPS.get(period.kind));
}

function chosenSides(model, plan) {
  const period = choosePeriod("period", plan, report ? "all" : "now");
  const others = [{ name: "" }, ...models.filter((each) => each !== model)];
  const rival = choose("versus", others, (each) => each.name, others[0], (each) => each.name || "this model");
  show("versus-label", models.length > 1);
  const rivalPlan = planOf(details.get(rival.name));
  const against = choosePeriod("against", rivalPlan ?? plan, rivalPlan ? period.key : "reference");
  return [sideOf(plan, period, rivalPlan && model.name), sideOf(rivalPlan ?? plan, against, rivalPlan && rival.name)];
}

const wasAlerting = (series, at) => Boolean(series?.alerts.includes(at));

// A figure with its interval, for a cell of a table.
function reading(series, at) {
  return series ? [spell(series, series.value[at]), wasAlerting(series, at) && [" ", flag("alert")], " ", note(interval(series, at))] : NOTHING;
}

// The other side's figure, to go under this side's.
const otherReading = (series, value) => (value ?? null) !== null && el("span", { class: "note other" }, spell(series, value));
const otherKey = (other) => el("span", { class: "other" }, `Figures marked so are for ${other.name}.`);

const labelsNote = (side) => side.labelsAt !== side.at && ` Labels are still to come, so figures that need them are for ${side.plan.periods[side.labelsAt].name}.`;

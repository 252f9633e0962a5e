// Fairness by group: a table for each attribute, and one measure over time.

const GROUP_LINES = [["current", "solid"], ["ink", "dash"], ["green", "dot"], ["pink", "solid"], ["gold", "dash"]];
const LABEL_GAPS = ["tpr_gap", "fpr_gap", "label_rate_gap"];

const periodFor = (metric, side) => (LABEL_GAPS.includes(metric) ? side.labelsAt : side.at);

const isUnderLimit = (group, { plan, at }) => (group.series.impact_ratio?.high[at] ?? 1) < plan.limit;

// An alert in the period is worst, with a ratio that is surely under the limit.
// After that comes a group that is large enough to judge and has a low impact ratio.
function concern(group, side) {
  const isAlerting = Object.values(group.series).some((series) => wasAlerting(series, side.at));
  return 100 * (isAlerting + isUnderLimit(group, side)) + 10 * !group.small.includes(side.at) - (group.series.impact_ratio?.value[side.at] ?? 5);
}

const worstGroups = (attribute, side) => [...attribute.groups].sort((a, b) => concern(b, side) - concern(a, side));

function showFairness(sides) {
  const [now] = sides;
  if (!show("fairness-card", now.plan.attributes.length)) return;
  const worst = (attribute) => Math.max(...attribute.groups.map((group) => concern(group, now)));
  const attributes = [...now.plan.attributes].sort((a, b) => worst(b) - worst(a));
  const attribute = choose("attribute", attributes, (each) => each.name, attributes[0], (each) => each.label);
  fill("fairness-note", `For ${now.name}, worst first, with 95% intervals.`, labelsNote(now), " A dash is a figure of too few events, or one that is withheld because it would give such a figure away. This is monitoring evidence, not a finding of compliance.");
  fill("groups", (view.isPrinting ? attributes : [attribute]).map((each) => groupTable(each, sides)));
  const measures = new Map(attribute.groups.flatMap((group) => Object.entries(group.series)));
  const measure = choose("gap", [...measures.values()], (each) => each.metric, measures.get("impact_ratio"), (each) => each.title);
  if (measure) drawGroups(now, attribute, measure);
}

function groupTable(attribute, [now, other]) {
  const measures = new Map(attribute.groups.flatMap((group) => Object.entries(group.series)));
  const metrics = ["favourable_rate", "impact_ratio", "parity_gap", ...LABEL_GAPS].filter((metric) => measures.has(metric));
  const theirs = other.plan.attributes.find((each) => each.name === attribute.name);
  const cell = (group, metric) => {
    const [series, before] = [group, theirs?.groups.find((each) => each.name === group.name)].map((each) => each?.series[metric]);
    return series && [reading(series, periodFor(metric, now)), otherReading(series, before?.value[periodFor(metric, other)])];
  };
  const rows = worstGroups(attribute, now).map((group) => [
    [group.name, group.isBaseline && note("baseline"), group.small.includes(now.at) && note("too few to judge the limit"), isUnderLimit(group, now) && flag("under the limit")],
    whole(group.events[now.at]),
    ...metrics.map((metric) => cell(group, metric)),
  ]);
  return el("div", { class: "attribute" },
    el("h3", {}, attribute.label),
    el("p", { class: "note" },
      `Gaps are in points, against ${attribute.baseline}. The impact ratio is against ${attribute.againstBest ? "the best-treated group" : attribute.baseline}, `,
      `and its limit is ${now.plan.limit}. `, otherKey(other),
      attribute.hidden > 0 && ` Not shown: ${counted(attribute.hidden, "smaller group")}.`),
    table(["Group", "Events", ...metrics.map((metric) => measures.get(metric).title)], rows));
}

function drawGroups(side, attribute, measure) {
  const { plan } = side;
  const measured = worstGroups(attribute, side).filter((group) => group.series[measure.metric]);
  const groups = measured.slice(0, GROUP_LINES.length);
  const styles = GROUP_LINES.map(([name, dash]) => ({ color: colour(name), dash }));
  const isRatio = measure.metric === "impact_ratio";
  fill("gap-caption", `${measure.title} by ${attribute.label}, over time`, groups.length < measured.length && `, for the worst ${groups.length} of ${measured.length} groups`);
  fill("gaps-legend", groups.map((group, at) => lineKey(group.name, styles[at].color, styles[at].dash)), alertKey());
  const traces = groups.flatMap((group, at) => banded(plan, group.series[measure.metric], group.name, styles[at], {}, groups.length > 2 ? "10" : "22"));
  const guide = isRatio ? level(plan.limit, "limit", colour("alert")) : isGap(measure) ? level(0, "parity", colour("soft")) : {};
  // A small group's interval can be vast, and must not flatten the lines.
  const highest = Math.max(1, ...groups.flatMap((group) => group.series[measure.metric].value));
  drawOverTime("gaps", side, 230, traces, { yaxis: isRatio ? { autorangeoptions: { clipmax: highest + 0.3 } } : { tickformat: "~%" }, ...guide });
}

// Fairness by group: a table of the chosen period, and one measure over time.

const GROUP_LINES = [["#2166ac", "solid"], ["#1b2533", "dash"], ["#009e73", "dot"], ["#cc79a7", "solid"], ["#b8860b", "dash"]];
const LABEL_GAPS = ["tpr_gap", "fpr_gap"];

const hasAlerts = (group) => Object.values(group.series).some((series) => series.alerts.length);

function showFairness(plan, period, labelPeriod) {
  if (!show("fairness-card", plan.attributes.length)) return;
  const attribute = choose("attribute", plan.attributes, (each) => each.name, plan.attributes.find((each) => each.groups.some(hasAlerts)));
  fill("fairness-note",
    `For ${plan.periods[period].name}, with 95% intervals. Gaps are in points, against ${attribute.baseline}. `,
    `The impact ratio is against ${attribute.againstBest ? "the best-treated group" : attribute.baseline}, and its limit is ${plan.limit}. `,
    labelPeriod !== period && `Gaps that need labels are for ${plan.periods[labelPeriod].name}. `,
    attribute.hidden > 0 && `Not shown: ${counted(attribute.hidden, "smaller group")}. `,
    "This is monitoring evidence, not a finding of compliance.");
  const measures = new Map(attribute.groups.flatMap((group) => Object.entries(group.series)));
  const gaps = ["parity_gap", ...LABEL_GAPS].filter((metric) => measures.has(metric));
  const cell = (group, metric) => {
    const [series, at] = [group.series[metric], LABEL_GAPS.includes(metric) ? labelPeriod : period];
    return series ? [spell(series, series.value[at]), " ", isAlerting(plan, series, period) && flag("alert"), note(interval(series, at))] : "";
  };
  const rows = attribute.groups.map((group) => [
    [el("b", {}, group.name), group.isBaseline && note("baseline"), group.small.includes(period) && note("too small to judge")],
    whole(group.events[period]),
    cell(group, "favourable_rate"),
    cell(group, "impact_ratio"),
    range(group.series.impact_ratio, period, plan.limit),
    ...gaps.map((metric) => cell(group, metric)),
  ]);
  const headings = ["Group", "Events", "Favourable rate", "Impact ratio", "Limit and parity", ...gaps.map((metric) => measures.get(metric).title)];
  fill("groups", table(headings, rows, 0));
  const measure = choose("gap", [...measures.values()], (each) => each.metric, measures.get("impact_ratio"), (each) => each.title);
  if (measure) drawGroups(plan, attribute, measure);
}

// An impact ratio's interval, on a scale from 0 to 1.5.
function range(series, at, limit) {
  if (!series || series.value[at] === null) return "";
  const percent = (ratio) => Math.min(ratio / 1.5, 1) * 100;
  const part = (kind, ratio, more = "") => el("i", { class: kind, style: `left:${percent(ratio)}%;${more}` });
  const [low, high] = [series.low[at] ?? 0, series.high[at] ?? Infinity];
  return el("span", { class: "range", "aria-hidden": true },
    part("limit", limit), part("parity", 1), part("interval", low, `width:${percent(high) - percent(low)}%`), part("point", series.value[at]));
}

function drawGroups(plan, attribute, measure) {
  const measured = attribute.groups.filter((group) => group.series[measure.metric]);
  const groups = measured.sort((a, b) => hasAlerts(b) - hasAlerts(a)).slice(0, GROUP_LINES.length);
  const isRatio = measure.metric === "impact_ratio";
  fill("gap-caption", `${measure.title} over time`, groups.length < measured.length && `, for ${groups.length} of ${measured.length} groups`);
  fill("gaps-legend", groups.map((group, at) => lineKey(group.name, ...GROUP_LINES[at])), alertKey());
  const traces = groups.flatMap((group, at) =>
    banded(plan, group.series[measure.metric], group.name, { color: GROUP_LINES[at][0], dash: GROUP_LINES[at][1] }, {}, groups.length > 2 ? "10" : "22"));
  const guide = isRatio ? level(plan.limit, "limit", colour("alert")) : isGap(measure) ? level(0, "parity", colour("soft")) : {};
  // A small group's interval can be vast, and must not flatten the lines.
  const highest = Math.max(1, ...groups.flatMap((group) => group.series[measure.metric].value));
  const yaxis = isRatio ? { autorangeoptions: { clipmax: highest + 0.3 } } : { tickformat: "~%" };
  draw("gaps", 230, traces, { xaxis: timeAxis(plan), yaxis, ...guide });
}

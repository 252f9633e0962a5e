// What labels show: performance, real and estimated, by class and by segment, and the concept's shift.

const ESTIMATED = "estimated_";
const LEADING_METRICS = ["accuracy", "mae", "auc", "gini", "separation", "calibration_error", "rmse", "macro_f1"];
const SEGMENT_METRICS = 4;

const seriesOf = (plan, metric) => plan.performance.find((series) => series.metric === metric);
const isEstimate = (series) => series.metric.startsWith(ESTIMATED);

function measuredMetrics(plan) {
  const measured = plan.performance.filter((series) => !isEstimate(series) && [series, seriesOf(plan, ESTIMATED + series.metric)].some((each) => each?.value.some((value) => value !== null)));
  const rank = ({ metric }) => (metric === "label_coverage" ? 99 : LEADING_METRICS.includes(metric) ? LEADING_METRICS.indexOf(metric) : 50);
  return measured.sort((a, b) => rank(a) - rank(b));
}

function showPerformance(sides) {
  const [now, other] = sides;
  const measured = measuredMetrics(now.plan);
  if (!show("performance-card", measured.length)) return;
  const chosen = measured.find((series) => series.metric === view.get("metric")?.replace(ESTIMATED, "")) ?? measured[0];
  const hasEstimates = now.plan.performance.some(isEstimate);
  fill("performance-note", "With 95% intervals.", labelsNote(now), hasEstimates && " An estimate needs no labels, and so cannot see concept drift.");
  fill("measures", table(["Measure", capital(now.name), capital(other.name), ...(hasEstimates ? [`Estimated without labels, for ${now.name}`] : [])], measured.map((series) => {
    const estimate = seriesOf(now.plan, ESTIMATED + series.metric);
    return [
      now.plan.columns < 2 ? series.title : link({ metric: series.metric }, { title: series.help, "aria-current": series === chosen }, series.title),
      reading(series, now.labelsAt),
      reading(seriesOf(other.plan, series.metric), other.labelsAt),
      ...(hasEstimates ? [estimate && reading(estimate, now.at)] : []),
    ];
  })));
  drawPerformance(sides, chosen, seriesOf(now.plan, ESTIMATED + chosen.metric));
  showClasses(sides);
}

function drawPerformance(sides, real, estimate) {
  const [{ plan }, other] = sides;
  const theirs = seriesOf(other.plan, real.metric);
  const rival = other.plan !== plan && theirs;
  fill("performance-caption", `${real.title} over time `, note(real.help));
  fill("performance-legend",
    lineKey("from labels", colour("current")),
    estimate && lineKey("estimated without labels", colour("ink"), "dash"),
    rival && lineKey(view.get("versus"), colour("green")),
    alertKey(),
    columnsOf(plan).some((column) => !column.isMature || column.mark === "partial") && el("span", {}, "○ partial, or labels still to come"));
  drawSeries("performance", sides, { ...real, needsLabels: true }, rival ? null : theirs?.value[other.labelsAt], [
    ...(estimate ? banded(plan, estimate, estimate.title, { color: colour("ink"), dash: "dash", width: 1.5 }, { size: 1 }) : []),
    ...(rival ? banded(other.plan, rival, view.get("versus"), { color: colour("green") }) : []),
  ]);
}

function showClasses([now, other]) {
  if (!show("classes-figure", now.plan.classes.length)) return;
  const rows = now.plan.classes.map(({ name, series }) => [name, ...Object.values(series).map((own) => {
    const before = other.plan.classes.find((each) => each.name === name)?.series[own.metric];
    return [reading(own, now.labelsAt), otherReading(own, before?.value[other.labelsAt])];
  })]);
  fill("classes",
    el("p", { class: "note" }, otherKey(other), now.plan.hiddenClasses > 0 && ` Not shown: ${now.plan.hiddenClasses} rarer classes.`),
    table(["Class", ...Object.values(now.plan.classes[0].series).map((series) => series.title)], rows));
}

// A model and its segments.
const familyOf = (model) => models.filter((each) => each.name.split("/")[0] === model.name.split("/")[0]);

function showSegments(model, now) {
  const family = familyOf(model).filter((each) => planOf(details.get(each.name)));
  if (!show("segments-card", family.length > 1)) return;
  const metrics = measuredMetrics(now.plan).slice(0, SEGMENT_METRICS);
  const rows = worstFirst(family).map((each) => {
    const plan = planOf(details.get(each.name));
    const period = nearest(plan, now.period.key);
    const side = period && sideOf(plan, period);
    const breached = side && breachedLimits(side);
    return [
      link({ model: each.name, versus: "" }, {}, breakable(each.name)), badge(each), side ? whole(period.events) : NOTHING,
      ...metrics.map(({ metric }) => (side ? reading(seriesOf(plan, metric), side.labelsAt) : NOTHING)),
      ...(now.plan.limits.length ? [breached ? breached.join(", ") || "none" : NOTHING] : []),
    ];
  });
  fill("segments-note", `Figures are for ${now.period.name}.`, family.length < familyOf(model).length && ` Not shown: ${familyOf(model).length - family.length} more.`);
  fill("segments", table(["Model", "Status now", "Events", ...metrics.map((series) => series.title), ...(now.plan.limits.length ? ["Limits breached"] : [])], rows));
}

function showConcept([now, other]) {
  const { concept } = now.plan;
  const reach = (axis) => Math.max(...axis.change[now.labelsAt].map(Math.abs));
  if (!show("concept-card", concept?.axes.some((axis) => axis.change[now.labelsAt].some((change) => change !== null)))) return;
  const axis = choose("axis", concept.axes, (each) => each.name, concept.axes.reduce((a, b) => (reach(b) > reach(a) ? b : a)), (each) => each.label);
  const [isShare, isAlerting] = [concept.unit === "share", wasAlerting(concept, now.labelsAt)];
  const amount = (value) => `${signed(value, concept.unit)}${isShare ? " points" : ""}`;
  const theirs = other.period.kind === "reference" ? undefined : other.plan.concept?.axes.find((each) => each.name === axis.name && String(each.bins) === String(axis.bins));
  const [changes, before] = [axis.change[now.labelsAt], theirs?.change[other.labelsAt] ?? []];
  fill("concept-note",
    `For ${now.name}, `, isAlerting ? "in which a concept alert was open. " : "in which no concept alert was open, so the bars may be chance. ",
    concept.directional[now.labelsAt] !== null && `For the same score, ${concept.of} moved from the reference by ${amount(concept.directional[now.labelsAt])} on average.`, labelsNote(now));
  fill("concept-caption", `Change in ${concept.of} by ${axis.label}, beyond what the model predicted${isShare ? ", in points" : ""}`);
  fill("concept-legend", theirs && [swatch("reference", other.name), swatch("current", now.name)]);
  // Small changes must look small.
  const [low, high] = [Math.min(...changes, ...before, 0), Math.max(...changes, ...before, 0)];
  const span = Math.max(high - low, isShare ? 0.2 : 0);
  const room = (span - (high - low)) / 2 + span * (isNarrow("concept") ? 0.35 : 0.08);
  const hovertext = axis.bins.map((bin, at) => hover(bin, amount(changes[at])));
  const labelled = { text: changes.map((change) => signed(change, concept.unit)), textposition: "outside", cliponaxis: false, constraintext: "none" };
  const [yaxis, rowPx] = rowAxis(axis.bins, isNarrow("concept") ? 20 : 40, theirs ? 30 : 22);
  draw("concept", rowPx * axis.bins.length + 24, [
    rowBars(before, "reference", -0.4, 0.38, hovertext),
    { ...rowBars(changes, "current", theirs ? 0 : -0.3, theirs ? 0.38 : 0.6, hovertext), ...labelled },
  ], {
    barmode: "overlay",
    xaxis: { range: [low - room, high + room], showticklabels: false, showgrid: false, zeroline: true, zerolinecolor: colour("soft") },
    yaxis,
    margin: { b: 8 },
  });
}

// What labels show: performance, real and estimated, and the concept's shift along a feature.

const ESTIMATED = "estimated_";
const LEADING_METRICS = ["accuracy", "mae", "auc"].flatMap((metric) => [metric, ESTIMATED + metric]);

function showPerformance(plan, period, labelPeriod) {
  const measured = plan.performance.filter((series) => series.value.some((value) => value !== null));
  if (!show("performance-card", measured.length)) return;
  const named = (metric) => measured.find((series) => series.metric === metric);
  const order = LEADING_METRICS.map(named).filter(Boolean);
  const tiles = [...new Set([...order, ...measured.filter((series) => series.metric !== "label_coverage"), ...measured])];
  const chosen = named(picked.get("metric")) ?? tiles[0];
  fill("performance-note", `For ${plan.periods[labelPeriod].name}`, labelPeriod !== period && ", the newest window whose labels have come",
    ", with 95% intervals. ", measured.some((series) => series.metric.startsWith(ESTIMATED)) && "An estimate needs no labels, and so cannot see concept drift.");
  fill("tiles", tiles.map((series) => choice("metric", series.metric, series === chosen,
    el("span", { title: series.help }, series.title, " ", isAlerting(plan, series, labelPeriod) && flag("alert")),
    el("span", { class: "figure" }, spell(series, series.value[labelPeriod])),
    note(interval(series, labelPeriod)),
    series.value.at(-1) !== null && note(`reference ${spell(series, series.value.at(-1))}`))));
  const metric = chosen.metric.replace(ESTIMATED, "");
  drawPerformance(plan, named(metric), named(ESTIMATED + metric));
}

function drawPerformance(plan, real, estimate) {
  const main = real ?? estimate;
  const reference = main.value.at(-1);
  const symbol = plan.mature.map((isMature) => (isMature ? "circle" : "circle-open"));
  fill("performance-caption", `${main.title} over time `, note(main.help));
  fill("performance-legend",
    real && lineKey("from labels", colour("current")),
    estimate && lineKey("estimated without labels", colour("ink"), "dash"),
    alertKey(),
    real && plan.mature.includes(false) && el("span", {}, "○ labels not yet complete"));
  draw("performance", 240, [
    ...(estimate ? banded(plan, estimate, estimate.title, { color: colour("ink"), dash: "dash", width: 1.5 }, { size: 1 }) : []),
    ...(real ? banded(plan, real, real.title, { color: colour("current") }, { symbol }) : []),
  ], {
    xaxis: timeAxis(plan),
    yaxis: main.unit === "share" ? { tickformat: "~%" } : {},
    ...(reference === null ? {} : level(reference, "reference", colour("soft"))),
  });
}

function showConcept({ concept }) {
  if (!show("concept-card", concept)) return;
  const largest = concept.axes.reduce((best, each) => ((each.size ?? -Infinity) > (best.size ?? -Infinity) ? each : best));
  const axis = choose("axis", concept.axes, (each) => each.name, largest);
  const isShare = concept.unit === "share";
  const amount = (value) => `${signed(value, concept.unit)}${isShare ? " points" : ""}`;
  fill("concept-note",
    `For ${concept.period}, `,
    concept.incident ? `the time of incident #${concept.incident}. ` : "in which no concept alert was raised: the bars may be chance. ",
    concept.directional !== null && `For the same score, outcomes moved by ${amount(concept.directional)} on average. `,
    concept.incident !== null && concept.absolute > 0 && `Ups and downs alike, they moved by at least ${amount(concept.absolute).slice(1)}.`);
  fill("concept-caption", `Change in outcomes by ${axis.name}, beyond what the model foresaw${isShare ? ", in points" : ""}`);
  // Small changes must look small.
  const [low, high] = [Math.min(...axis.change, 0), Math.max(...axis.change, 0)];
  const reach = Math.max(high - low, isShare ? 0.2 : 0);
  const room = (reach - (high - low)) / 2 + reach * (isNarrow("concept") ? 0.35 : 0.08);
  draw("concept", 26 * axis.bins.length + 24, [{
    type: "bar", orientation: "h", x: axis.change, y: axis.bins.map((_, at) => at), width: 0.62,
    marker: { color: colour(concept.incident ? "current" : "reference") },
    text: axis.change.map((change) => signed(change, concept.unit)), textposition: "outside", cliponaxis: false, constraintext: "none",
    hovertext: axis.bins.map((bin, at) => hover(bin, amount(axis.change[at]), counted(axis.rows[at], "label"))),
  }], {
    xaxis: { range: [low - room, high + room], showticklabels: false, showgrid: false, zeroline: true, zerolinecolor: colour("soft") },
    yaxis: rowAxis(axis.bins, isNarrow("concept") ? 20 : 40),
    margin: { b: 8 },
  });
}

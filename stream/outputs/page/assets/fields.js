// The heat map of fields by time, and each field's distribution against the reference.

const FEW_ROWS = 16;
const FEW_CARDS = 12;
const MODERATE_PSI = 0.1;
const MAJOR_PSI = 0.25;

const psiWords = (field, at) => `PSI ${fixed(field.psi[at], 3)}, where chance stays under ${fixed(field.noise[at] && Math.max(field.noise[at], 0.001), 3)}`;

function heat(field, at) {
  const psi = field.psi[at];
  if (psi === null) return null;
  return psi <= field.noise[at] ? 0 : psi < MODERATE_PSI ? 1 : psi <= MAJOR_PSI ? 2 : 3;
}

// Those with an alert in the period come first. The order is otherwise the plan's, which is by concern.
function rankedFields({ plan, at }) {
  return [...plan.fields].sort((a, b) => wasAlerting(b, at) - wasAlerting(a, at));
}

// The field as the other side has it, if its bins are the same there.
function counterpart(field, other) {
  return other.plan.fields.find((each) => each.name === field.name && String(each.bins) === String(field.bins));
}

// Between the two sides; undefined if the page does not hold it.
function psiBetween(field, [now, other]) {
  if (now.plan !== other.plan) return undefined;
  return other.period.kind === "reference" ? field.psi[now.at] : field.between[now.plan.paired.indexOf(other.at)]?.[now.plan.paired.indexOf(now.at)];
}

function alertSpans(columns, alerts) {
  const spans = [];
  for (const { start, end } of present(alerts.map((at) => columns[at]))) {
    if (spans.at(-1)?.end === start) spans.at(-1).end = end;
    else spans.push({ start, end });
  }
  return spans;
}

function showHeat(side) {
  const { plan } = side;
  const fields = found("find", plan.fields, (field) => field.label).slice(0, FEW_ROWS);
  fill("heat-note", fields.length < plan.fields.length && ` It shows ${fields.length} of ${plan.fields.length} fields, those of most concern first.`);
  if (!show("heat", fields.length)) return;
  // Time with no window becomes a blank cell.
  const columns = columnsOf(plan);
  const edges = [...new Set(columns.flatMap(({ start, end }) => [start, end]))];
  const cells = edges.slice(0, -1).map((edge) => columns.findIndex(({ start }) => start === edge));
  const grid = (valueOf) => fields.map((field) => cells.map((at) => (at < 0 ? null : valueOf(field, at))));
  const cellPx = (byId("heat").clientWidth - labelMargin("heat").l) / cells.length;
  const alerts = fields.flatMap((field, row) => alertSpans(columns, field.alerts).map((span) => ({ ...span, row })));
  const stripes = (color, width) => ({
    x: alerts.flatMap(({ start, end }) => [position(plan, start), position(plan, end), null]),
    y: alerts.flatMap(({ row }) => [row, row, null]),
    mode: "lines", line: { color, width }, hoverinfo: "skip",
  });
  const [yaxis, rowPx] = rowAxis(fields.map((field) => field.label), isNarrow("heat") ? 15 : 28);
  draw("heat", rowPx * fields.length + 54, [
    {
      type: "heatmap",
      x: edges.map((edge) => position(plan, edge)),
      z: grid(heat),
      hovertext: grid((field, at) => hover(field.label, psiWords(field, at), `${periodName(columns[at])}, ${counted(columns[at].events, "event")}`)),
      customdata: grid((field, at) => ({ field: field.name, period: columns[at].key })),
      colorscale: [0, 1, 2, 3].map((step) => [step / 3, colour(`heat${step}`)]),
      zmin: 0, zmax: 3, xgap: cellPx > 7 ? 1 : 0, ygap: 2, showscale: false, hoverongaps: false,
    },
    stripes(colour("card"), 6),
    stripes(colour("alert"), 3),
  ], {
    xaxis: timeAxis(plan, "heat", labelMargin("heat").l),
    yaxis: { ...yaxis, automargin: false },
    margin: { ...labelMargin("heat"), b: 44 },
    shapes: periodShapes(side).filter((shape) => !shape.label),
  });
  byId("heat").removeAllListeners?.("plotly_click");
  byId("heat").on?.("plotly_click", ({ points }) => navigate(changed(points[0].customdata ?? {}), "field-panel"));
}

function showFields(sides) {
  const [now, other] = sides;
  const ranked = rankedFields(now);
  const chosen = ranked.find((field) => field.name === view.get("field")) ?? ranked[0];
  fill("fields-note", `${capital(now.name)}, with ${counted(now.period.events, "event")}, is in blue. ${capital(other.name)} is in grey.`);
  show("find", ranked.length > FEW_CARDS / 2);
  const [fields, more] = folded("fields", found("find", ranked, (field) => field.label), FEW_CARDS, "fields");
  fill("gallery", fields.map((field) => choice({ field: field.name }, field === chosen, bold(breakable(field.label)), spark(field, sides), psiNote(field, sides))));
  fill("gallery-more", more, !fields.length && note("No field has that in its name."));
  showField(chosen, sides);
}

function psiNote(field, sides) {
  const [{ at }, between] = [sides[0], psiBetween(field, sides)];
  const isByChance = sides[1].period.kind === "reference" && heat(field, at) === 0;
  const psi = between === undefined ? `PSI ${fixed(field.psi[at], 3)} from its reference` : `PSI ${fixed(between, 3)}`;
  return note(psi, wasAlerting(field, at) ? [" ", flag(isComparison() ? "differs" : "alert")] : isByChance && ", within chance");
}

function spark(field, [{ at }, other]) {
  const [before, now] = [counterpart(field, other)?.shares[other.at] ?? [], field.shares[at]];
  const top = Math.max(...before, ...now, 1);
  const bar = (kind, share = 0) => el("i", { class: kind, style: `height:${Math.round((100 * share) / top)}%` });
  return el("span", { class: "spark" }, now.map((share, bin) => el("span", {}, bar("reference", before[bin]), bar("current", share))));
}

function showField(field, sides) {
  const [now, other] = sides;
  const [between, theirs] = [psiBetween(field, sides), other.plan.fields.find((each) => each.name === field.name)];
  const isOfReference = now.plan === other.plan && other.period.kind === "reference";
  fill("field-name", field.label);
  fill("field-note",
    field.psi[now.at] === null ? "This period has too few events to show." : isOfReference ? `${psiWords(field, now.at)}.` : [
      between !== undefined && `PSI ${fixed(between, 3)} between the two. `,
      `Against the reference, the PSI is ${fixed(field.psi[now.at], 3)} for ${now.name} and ${fixed(theirs?.psi[other.at], 3)} for ${other.name}.`,
      theirs && !counterpart(field, other) && " The two models bin this field differently, so only one is drawn.",
    ],
    field.floor !== null && ` The smallest shift that this reference can reveal is ${fixed(field.floor, 2)} standard deviations.`);
  fill("bins-legend", swatch("reference", other.name), swatch("current", now.name), isOfReference && swatch("term", "part in the PSI"));
  drawBins(field, sides, isOfReference);
  drawOverTime("psi", now, 160, [
    band(now.plan, field.noise.map(() => 0), field.noise, `${colour("reference")}77`),
    line(now.plan, field.psi, (at) => psiWords(field, at), { color: colour("current") }),
    alertMarks(now.plan, field.psi, field.alerts),
  ], { yaxis: { rangemode: "tozero", nticks: 4 }, margin: { r: 62 } });
  drawEvidence("field-evidence", now, field, 160);
}

function drawBins(field, [now, other], hasTerms) {
  const [before, after, terms] = [counterpart(field, other)?.shares[other.at] ?? [], field.shares[now.at], field.terms[now.at]]
    .map((values) => values.map((value) => value / 10000));
  const hovertext = field.bins.map((bin, at) => hover(bin, `${figure(after[at], "share")} in ${now.name}`, `${figure(before[at], "share")} in ${other.name}`));
  const labelled = { xaxis: "x2", text: terms.map((term) => fixed(term, 3)), textposition: "outside", cliponaxis: false, constraintext: "none" };
  const [yaxis, rowPx] = rowAxis(field.bins, isNarrow("bins") ? 20 : 28, 26);
  draw("bins", rowPx * field.bins.length + 40, present([
    rowBars(before, "reference", -0.36, 0.34, hovertext),
    rowBars(after, "current", 0, 0.34, hovertext),
    hasTerms && { ...rowBars(terms, "term", -0.2, 0.4, hovertext), ...labelled },
  ]), {
    barmode: "overlay",
    xaxis: { domain: [0, hasTerms ? 0.66 : 1], tickformat: ".0%", nticks: 3, tickangle: 0 },
    // Scaled to the noise level at least, so that chance does not look large.
    xaxis2: { ...AXIS, domain: [0.72, 1], visible: false, range: [0, Math.max(...terms, field.noise[now.at] ?? 0, 0.001)] },
    yaxis,
    margin: { r: 40 },
  });
}

// Alerts that no other section draws, such as those on the feed.
function showWatches(sides) {
  const [now, other] = sides;
  if (!show("watches-card", now.plan.watches.length)) return;
  const watches = [...now.plan.watches].sort((a, b) => wasAlerting(b, now.at) - wasAlerting(a, now.at));
  const watch = choose("watch", watches, (each) => each.name, watches[0], (each) => each.label);
  const theirs = other.plan.watches.find((each) => each.name === watch.name)?.value?.[other.at];
  fill("watch-note", watch.value && [
    `${watch.help}. It is ${spell(watch, watch.value[now.at])} in ${now.name}`, watch.metric === "volume" && ", on average over the windows that had any", Number.isFinite(theirs) && `, and ${spell(watch, theirs)} in ${other.name}`, "."]);
  if (show("watch-figure", watch.value)) drawSeries("watch-chart", sides, watch, theirs);
  drawEvidence("evidence", now, watch, 150);
}

// The heat map of fields by time, and each field's distribution against the reference.

const FEW_ROWS = 24;
const FEW_CARDS = 12;
const MODERATE_PSI = 0.1;
const MAJOR_PSI = 0.25;

const byConcern = (fields) => [...fields].sort((a, b) => a.rank - b.rank);
const isAlerting = (plan, watch, period) => watch.alerts.includes(Math.min(period, columnsOf(plan).length - 1));
const psiWords = (field, at) => `PSI ${fixed(field.psi[at], 3)}, chance stays under ${fixed(field.noise[at], 3)}`;

function heat(field, at) {
  const psi = field.psi[at];
  if (psi === null) return null;
  return psi <= field.noise[at] ? 0 : psi < MODERATE_PSI ? 1 : psi <= MAJOR_PSI ? 2 : 3;
}

// The chosen few keep the config's order, so that they do not jump about as their figures change.
function foldedFields(control, plan, few) {
  const [kept, more] = folded(control, byConcern(plan.fields), few, "fields");
  return [plan.fields.filter((field) => kept.includes(field)), more];
}

function alertSpans(columns, alerts) {
  const spans = [];
  for (const { start, end } of alerts.map((at) => columns[at])) {
    if (spans.at(-1)?.end === start) spans.at(-1).end = end;
    else spans.push({ start, end });
  }
  return spans;
}

function showHeat(plan) {
  if (!show("heat-card", columnsOf(plan).length > 1)) return;
  const [fields, more] = foldedFields("heat", plan, FEW_ROWS);
  fill("heat-more", more && [note(`The ${fields.length} fields of most concern, of ${plan.fields.length}. `), more]);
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
  draw("heat", 24 * fields.length + 54, [
    {
      type: "heatmap",
      x: edges.map((edge) => position(plan, edge)),
      z: grid(heat),
      hovertext: grid((field, at) => hover(field.label, psiWords(field, at), `${columns[at].name}, ${counted(columns[at].events, "event")}`)),
      customdata: grid((field, at) => ({ field: field.name, period: String(columns[at].start) })),
      colorscale: [0, 1, 2, 3].map((step) => [step / 3, colour(`heat${step}`)]),
      zmin: 0, zmax: 3, xgap: cellPx > 7 ? 1 : 0, ygap: 2, showscale: false, hoverongaps: false,
    },
    stripes("#fff", 6),
    stripes(colour("alert"), 3),
  ], {
    xaxis: timeAxis(plan),
    yaxis: { ...rowAxis(fields.map((field) => field.label), isNarrow("heat") ? 11 : 18), automargin: false },
    margin: { ...labelMargin("heat"), b: 44 },
  });
  byId("heat").removeAllListeners?.("plotly_click");
  byId("heat").on?.("plotly_click", ({ points }) => pick(points[0].customdata ?? {}, "field-panel"));
}

function showFields(plan, period) {
  const chosen = choose("field", plan.fields, (field) => field.name, byConcern(plan.fields)[0], (field) => field.label);
  const { name, events } = plan.periods[period];
  fill("fields-note", `The reference, in grey, against ${counted(events, "event")}${plan.isRows && plan.windows === 1 ? "" : ` of ${name}`}, in blue.`);
  const [fields, more] = foldedFields("gallery", plan, printing ? FEW_ROWS : FEW_CARDS);
  fill("gallery", fields.map((field) => choice("field", field.name, field === chosen,
    el("span", { class: "heading" }, el("b", { title: field.label }, field.label)),
    spark(field, period),
    note(`PSI ${fixed(field.psi[period], 3)}`, isAlerting(plan, field, period) ? [" ", flag("alert")] : heat(field, period) === 0 && ", within chance"))));
  fill("gallery-more", more);
  showField(plan, chosen, period);
}

function spark(field, period) {
  const [before, now] = [field.shares.at(-1), field.shares[period]];
  const top = Math.max(...before, ...now, 1);
  const bar = (kind, share) => el("i", { class: kind, style: `height:${Math.round((100 * share) / top)}%` });
  return el("span", { class: "spark" }, before.map((share, at) => el("span", {}, bar("reference", share), bar("current", now[at]))));
}

function showField(plan, field, period) {
  fill("field-name", field.label);
  fill("field-note",
    field.psi[period] === null ? "This period has too few events to show." : `${psiWords(field, period)}.`,
    field.floor !== null && ` The smallest shift that this reference can reveal is ${fixed(field.floor, 2)} standard deviations.`);
  drawBins(field, period);
  draw("psi", 160, [
    band(plan, field.noise.map(() => 0), field.noise, `${colour("reference")}77`),
    line(plan, field.psi, (at) => psiWords(field, at), { color: colour("current") }),
    alertMarks(plan, field.psi, field.alerts),
  ], { xaxis: timeAxis(plan), yaxis: { rangemode: "tozero", nticks: 4 }, margin: { r: 62 } });
  drawEvidence("field-evidence", plan, field, 160);
}

function drawBins(field, period) {
  const [before, now, terms] = [field.shares.at(-1), field.shares[period], field.terms[period]]
    .map((values) => values.map((value) => value / 10000));
  const hovertext = field.bins.map((bin, at) =>
    hover(bin, `${figure(before[at], "share")} in the reference, ${figure(now[at], "share")} now`, `adds ${fixed(terms[at], 4)} to the PSI`));
  const bars = (x, color, offset, width) =>
    ({ type: "bar", orientation: "h", x, y: x.map((_, at) => at), offset, width, hovertext, marker: { color: colour(color) } });
  const labelled = { xaxis: "x2", text: terms.map((term) => fixed(term, 3)), textposition: "outside", cliponaxis: false, constraintext: "none" };
  draw("bins", 30 * field.bins.length + 40, [
    bars(before, "reference", -0.36, 0.34),
    bars(now, "current", 0, 0.34),
    { ...bars(terms, "term", -0.2, 0.4), ...labelled },
  ], {
    barmode: "overlay",
    xaxis: { domain: [0, 0.66], tickformat: ".0%", nticks: 4, tickangle: 0 },
    // Scaled to the noise level at least, so that chance does not look large.
    xaxis2: { ...AXIS, domain: [0.72, 1], visible: false, range: [0, Math.max(...terms, field.noise[period] ?? 0, 0.001)] },
    yaxis: rowAxis(field.bins, isNarrow("bins") ? 22 : 28),
    margin: { r: 40 },
  });
}

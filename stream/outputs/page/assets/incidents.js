// Incidents: a lane for each kind on the timeline, and a table.

const LANES = ["data", "prediction", "quality", "fairness", "performance", "concept", "limit"];
const FEW_INCIDENTS = 6;

// The timeline and the heat map share it, so that their times line up.
const labelMargin = (id) => ({ l: isNarrow(id) ? 96 : 150 });

// One cause often raises many alerts of a kind, and they must not push the other kinds out of sight.
function everyKindFirst(incidents) {
  const leading = LANES.map((kind) => incidents.find((each) => each.kind === kind && each.cleared === null));
  return [...new Set([...leading.filter(Boolean), ...incidents])];
}

function showIncidents(plan, incidents) {
  const { start, end } = plan.periods.at(-1);
  const within = incidents.filter((each) => each.began < end && (each.cleared ?? end) > start);
  if (show("timeline-figure", within.length && columnsOf(plan).length > 1)) drawTimeline(plan, within);
  const [listed, more] = folded("incidents", everyKindFirst(incidents), printing ? 60 : FEW_INCIDENTS, "incidents");
  const zone = plan.isRows ? "" : " (UTC)";
  const isTimed = !plan.isRows || plan.windows > 1;
  const headings = ["Incident", "State", "What had changed when it was raised", ...(isTimed ? [`Began${zone}`, "Raised", "Cleared"] : [])];
  const kept = listed.some((each) => each.cleared !== null) ? headings : headings.slice(0, 5);
  const rows = listed.map((each) => incidentRow(plan, each).slice(0, kept.length));
  const rest = printing && more && el("p", { class: "note" }, `And ${incidents.length - listed.length} more.`);
  fill("incidents", rows.length ? [table(kept, rows, 2), more, rest] : note("No alert has been raised."));
}

function incidentRow(plan, incident) {
  const isDrawn = plan.fields.some((field) => field.name === incident.field);
  const link = { class: "link", "data-pick": "field", "data-value": incident.field, "data-go": "field-panel" };
  const provisional = { class: "note", title: "Raised while cycles were still being learnt" };
  return [
    [note(`#${incident.id} `), el("b", {}, capital(incident.kind))],
    incident.cleared === null ? flag("open") : note("cleared"),
    [isDrawn ? el("button", link, incident.what) : incident.what, incident.isProvisional && el("span", provisional, " (provisional)")],
    moment(plan, incident.began, false),
    moment(plan, incident.raised, true),
    incident.cleared === null ? "" : moment(plan, incident.cleared, true),
  ];
}

function drawTimeline(plan, incidents) {
  const lanes = LANES.filter((kind) => incidents.some((each) => each.kind === kind));
  const { end } = plan.periods.at(-1);
  const bars = (some, from, to, color) => ({
    x: some.flatMap((each) => [position(plan, from(each)), position(plan, to(each)), null]),
    y: some.flatMap((each) => [lanes.indexOf(each.kind), lanes.indexOf(each.kind), null]),
    mode: "lines", line: { width: 12, color: colour(color), simplify: false }, hoverinfo: "skip",
  });
  const isOpen = (each) => each.cleared === null;
  const raised = {
    x: incidents.map((each) => position(plan, Math.min(each.raised, end))),
    y: incidents.map((each) => lanes.indexOf(each.kind)),
    hovertext: incidents.map((each) => hover(`#${each.id} raised ${moment(plan, each.raised, true)}`, shorten(each.what, 90))),
    mode: "markers", cliponaxis: false,
    marker: { symbol: "diamond", size: incidents.length > 40 ? 8 : 13, color: incidents.map((each) => colour(isOpen(each) ? "alert" : "cleared")), line: { color: "#fff", width: 1.5 } },
  };
  draw("timeline", 24 * lanes.length + 54, [
    bars(incidents, (each) => each.began, (each) => each.raised, "building"),
    bars(incidents.filter((each) => !isOpen(each)), (each) => each.raised, (each) => each.cleared, "cleared"),
    bars(incidents.filter(isOpen), (each) => each.raised, () => end, "alert"),
    raised,
  ], { xaxis: timeAxis(plan), yaxis: { ...rowAxis(lanes.map(capital), 12), showgrid: true, automargin: false }, margin: { ...labelMargin("timeline"), b: 44 } });
}

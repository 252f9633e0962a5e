// Changes, each with its incidents folded under it, and a lane for each on the timeline.

const FEW_CHANGES = 4;
const MOST_LANES = 12;

// The timeline and the heat map share it, so that their times line up.
const labelMargin = (id) => ({ l: isNarrow(id) ? 118 : 210 });
const isOpen = (each) => each.cleared === null;
const evidenceLink = (picks, attributes, text) => link(new URLSearchParams({ model: view.get("model"), ...picks }), attributes, text);

// The change or incident that the address names, if any.
function chosenEvidence(changes) {
  const named = (items, name) => items.find((each) => String(each.id) === view.chosen.get(name));
  return named(changes.flatMap((change) => change.incidents), "incident") ?? named(changes, "change");
}

const wasOpenIn = (period) => (change) => change.began < period.end && (change.cleared ?? Infinity) > period.start;

// On paper, only those of the period that is reported.
function showChanges({ changes: all, moreChanges }, evidence, { period }) {
  const changes = view.isPrinting ? all.filter(wasOpenIn(period)) : all;
  if (!show("changes-card", changes.length)) return;
  const [few, more] = folded("changes", changes, FEW_CHANGES, "changes");
  const listed = changes.filter((change) => few.includes(change) || [change, ...change.incidents].includes(evidence));
  fill("changes", listed.map((change) => el("li", { "data-severity": isOpen(change) ? change.severity : "over" },
    el("p", {}, bold(`${capital(change.severity)}: ${change.cause.toLowerCase()}`), note(` #${change.id}. ${change.when}.`)),
    el("p", {}, change.what),
    change.harm && el("p", {}, change.harm),
    change.nextStep && el("p", {}, bold("Next step: "), change.nextStep),
    incidentsOf(change, evidence))));
  fill("changes-more", more, moreChanges > 0 && note(` And ${moreChanges} more.`));
}

function incidentsOf(change, evidence) {
  const isUnfolded = view.get("unfold") ? view.get("unfold") === String(change.id) : change.incidents.includes(evidence);
  const item = (incident) => el("li", {},
    evidenceLink({ incident: incident.id }, {}, incident.what), " ", isOpen(incident) && flag("open"),
    el("div", { class: "note" }, `#${incident.id}, ${incident.kind}. ${[incident.when, ...incident.remarks].join("; ")}.`));
  return [
    el("p", { class: "actions screen" },
      evidenceLink({ change: change.id }, { class: "evidence" }, "See the evidence"),
      link({ unfold: isUnfolded ? "none" : String(change.id) }, { class: "unfold", "aria-expanded": isUnfolded }, `${isUnfolded ? "▾" : "▸"} ${counted(change.incidentCount, "incident")}`)),
    isUnfolded && el("ul", { class: "incidents screen" }, change.incidents.map(item),
      change.incidentCount > change.incidents.length && el("li", { class: "note" }, `And ${change.incidentCount - change.incidents.length} more, which driftgauge incidents lists.`)),
  ];
}

// What the address asks for and the page does not hold, if anything.
function missingPick(evidence, { plan }) {
  if (view.get("model") && !models.some((model) => model.name === view.get("model"))) return "model";
  if (view.get("period") && !nearest(plan, view.get("period"))) return "period";
  return ["change", "incident"].find((name) => view.chosen.has(name) && !evidence);
}

function showFocus(evidence, side) {
  const [missing, { period }] = [missingPick(evidence, side), side];
  if (!show("focus", evidence || missing)) return;
  fill("focus", missing ? `This page does not hold the ${missing} that its address asks for, so it shows another view.` : [
    bold(`${evidence.incidents ? "Change" : "Incident"} #${evidence.id}: `), evidence.what, " ",
    period.kind === "now" ? link({ period: "" }, {}, "See its own period") : link({ period: "now" }, {}, "See now"), " · ",
    evidenceLink({}, {}, "Close"),
  ]);
}

function showTimeline(side, changes) {
  const { plan } = side;
  const [{ start }, { end }] = [plan.periods[0], columnsOf(plan).at(-1)];
  const lanes = changes.filter(wasOpenIn({ start, end })).slice(0, MOST_LANES);
  if (!show("timeline-figure", lanes.length)) return;
  const bars = (some, from, to, color) => ({
    x: some.flatMap((each) => [position(plan, from(each)), position(plan, to(each)), null]),
    y: some.flatMap((each) => [lanes.indexOf(each), lanes.indexOf(each), null]),
    hovertext: some.flatMap((each) => Array(3).fill(hover(...wrapped(each.what, 60), each.when))),
    mode: "lines", line: { width: 12, color: colour(color), simplify: false },
  });
  const [yaxis, rowPx] = rowAxis(lanes.map((each) => `#${each.id} ${each.severity}`), 20, 20);
  draw("timeline", rowPx * lanes.length + 54, [
    bars(lanes, (each) => each.began, (each) => each.raised, "building"),
    bars(lanes.filter((each) => !isOpen(each)), (each) => each.raised, (each) => each.cleared, "cleared"),
    bars(lanes.filter(isOpen), (each) => each.raised, () => end, "alert"),
  ], {
    xaxis: timeAxis(plan, "timeline", labelMargin("timeline").l),
    yaxis: { ...yaxis, showgrid: true, automargin: false },
    margin: { ...labelMargin("timeline"), b: 44 },
    shapes: periodShapes(side),
  });
}

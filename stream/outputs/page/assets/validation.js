// The model's limits, and its score by decile or grade.

const LIMIT_MARKS = { passed: "✓", breached: "◆", "not measurable": "○" };

// A figure that needs labels is that of the latest period which has them.
const periodOf = (limit, side) => (limit.value[side.at] === null ? side.labelsAt : side.at);
const breachedLimits = (side) => side.plan.limits.filter((limit) => limit.states[periodOf(limit, side)] === "breached").map((limit) => limit.title);

function showLimits([now, other]) {
  if (!show("limits-card", now.plan.limits.length)) return;
  const standing = (limit, side) => {
    if (!limit) return note("no such limit");
    const at = periodOf(limit, side);
    return [
      el("span", { "data-state": limit.states[at] }, `${LIMIT_MARKS[limit.states[at]]} ${limit.states[at]}`),
      limit.value[at] !== null && note(present([spell(limit, limit.value[at]), limit.where[at]]).join(" for ")),
      limit.states[at] !== "breached" && wasAlerting(limit, at) && note("but breached in some windows"),
    ];
  };
  const bounds = (limit) => present([limit.min !== null && `at least ${spell(limit, limit.min)}`, limit.max !== null && `at most ${spell(limit, limit.max)}`]).join(", ");
  fill("limits", table(["Measure", "Limit", capital(now.name), capital(other.name)], now.plan.limits.map((limit) => [
    limit.title, bounds(limit), standing(limit, now), standing(other.plan.limits.find((each) => each.metric === limit.metric), other),
  ])));
}

function showBands(sides) {
  const [now] = sides;
  const isMeasured = now.plan.bands.some((bands) => bands.rate[now.labelsAt].some((rate) => rate !== null));
  if (!show("bands-card", isMeasured)) return;
  fill("bands-note", `For ${now.name}, from the scores most likely to have label 1 down. Deciles are those of ${now.plan.periods.at(-1).name}.`, labelsNote(now));
  fill("bands", now.plan.bands.map((bands) => bandTable(bands, sides)));
  const [bands] = now.plan.bands;
  if (show("calibration-figure", bands.predicted[now.labelsAt].some((value) => value !== null))) drawCalibration(bands, sides);
}

function bandTable(bands, [now, other]) {
  const theirs = other.plan.bands.find((each) => each.kind === bands.kind && each.names.length === bands.names.length);
  const share = (own, part, side, at) => figure(own?.[part][side.labelsAt][at], "share");
  const hasPredictions = bands.predicted[now.labelsAt].some((value) => value !== null);
  const rows = bands.names.map((name, at) => [
    name,
    share(bands, "share", now, at),
    whole(bands.labelled[now.labelsAt][at]),
    ...(hasPredictions ? [share(bands, "predicted", now, at)] : []),
    [share(bands, "rate", now, at), " ", bands.low[now.labelsAt][at] !== null && note(`${share(bands, "low", now, at)} to ${share(bands, "high", now, at)}`)],
    ...(theirs ? [share(theirs, "rate", other, at)] : []),
    fixed(bands.lift[now.labelsAt][at], 2),
    share(bands, "captured", now, at),
  ]);
  const headings = [`Score, by ${bands.kind}`, "Of events", "Labels", ...(hasPredictions ? ["Predicted"] : []), "Label rate", ...(theirs ? [`Label rate in ${other.name}`] : []), "Lift", "Label 1 found so far"];
  return el("div", { class: "bands" }, table(headings, rows));
}

function drawCalibration(bands, [now, other]) {
  const trace = (own, side, color) => {
    const [x, y] = [own.predicted[side.labelsAt], own.rate[side.labelsAt]];
    const hovertext = own.names.map((name, at) => hover(`score ${name}`, `${figure(x[at], "share")} predicted, ${figure(y[at], "share")} actual`));
    return { x, y, hovertext, mode: "lines+markers", connectgaps: true, line: { color: colour(color), width: 2 }, cliponaxis: false };
  };
  const theirs = other.plan.bands.find((each) => each.kind === bands.kind) ?? other.plan.bands[0];
  const traces = present([theirs && trace(theirs, other, "reference"), trace(bands, now, "current")]);
  const top = Math.min(1.08 * Math.max(...traces.flatMap(({ x, y }) => [...x, ...y])), 1);
  const axis = (text) => ({ range: [0, top], tickformat: "~%", title: { text, standoff: 6 } });
  fill("calibration-legend", swatch("current", now.name), theirs && swatch("reference", other.name), lineKey("perfect calibration", colour("soft"), "dot"));
  draw("calibration", 280, traces, {
    xaxis: axis("predicted"),
    yaxis: axis("actual"),
    shapes: [{ type: "line", x0: 0, y0: 0, x1: top, y1: top, layer: "below", line: { color: colour("soft"), width: 1, dash: "dot" } }],
  });
}

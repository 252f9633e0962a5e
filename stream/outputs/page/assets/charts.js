// What all charts share. plotly.js reads a little HTML in its labels, so all text goes through `inert`.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const hover = (...lines) => lines.filter(Boolean).map(inert).join("<br>");
const isNarrow = (id) => byId(id).clientWidth < 480;
const AXIS = { fixedrange: true, zeroline: false, automargin: true, ticklabelstandoff: 4 };

function draw(id, height, traces, { xaxis, yaxis, margin, ...layout }) {
  const width = byId(id).clientWidth;
  if (!width) return;
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("soft") };
  Plotly.react(id, traces.map((trace) => ({ hoverinfo: "text", ...trace })), {
    width, height, font,
    margin: { l: 44, r: 12, t: 10, b: 28, ...margin },
    xaxis: { ...AXIS, gridcolor: colour("grid"), ...xaxis },
    yaxis: { ...AXIS, gridcolor: colour("grid"), ...yaxis },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    showlegend: false,
    dragmode: false,
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: colour("ink"), bordercolor: colour("ink"), font: { ...font, size: 12, color: colour("card") } },
    ...layout,
  }, { displayModeBar: false, typesetMath: false });
}

const columnsOf = (plan) => plan.periods.slice(0, plan.columns);
const position = (plan, ms) => (plan.isRows ? ms / DAY_MS + 0.5 : new Date(ms).toISOString().slice(0, -1));
const middles = (plan) => columnsOf(plan).map(({ start, end }) => position(plan, (start + end) / 2));

function timeAxis(plan, id, marginPx = 110) {
  const [{ start }, { end }] = [plan.periods[0], columnsOf(plan).at(-1)];
  const ticks = Math.max(Math.floor((byId(id).clientWidth - marginPx) / 110), 2);
  const shared = { range: [position(plan, start), position(plan, end)], showgrid: false, ticks: "outside", tickcolor: colour("line"), tickangle: 0 };
  if (!plan.isRows) return { ...shared, type: "date", nticks: ticks + 1 };
  return { ...shared, type: "linear", tickprefix: "window ", tick0: 1, dtick: Math.ceil((end - start) / DAY_MS / ticks) };
}

// One row for each label, first on top. Gives the axis, and how high a row must be.
function rowAxis(labels, longest, leastPx = 24) {
  const lines = labels.map((label) => wrapped(label, longest));
  const ticktext = lines.map((own) => own.map(inert).join("<br>"));
  const axis = { tickvals: labels.map((_, at) => at), ticktext, range: [labels.length - 0.5, -0.5], showgrid: false, ticks: "", tickfont: { size: 12, color: colour("ink") } };
  return [axis, Math.max(leastPx, ...lines.map((own) => 16 * own.length + 4))];
}

// Shades the reference's own period, and outlines the chosen one.
function periodShapes({ plan, period }) {
  const box = (from, to, style) => ({ type: "rect", yref: "paper", y0: 0, y1: 1, x0: position(plan, from.start), x1: position(plan, to.end), ...style });
  const inReference = columnsOf(plan).filter((column) => column.mark === "reference period");
  const label = { text: "reference", textposition: "top left", font: { size: 10, color: colour("soft") } };
  return present([
    inReference.length > 0 && box(inReference[0], inReference.at(-1), { fillcolor: `${colour("reference")}30`, line: { width: 0 }, layer: "below", label }),
    period.kind !== "all" && box(period, period, { line: { width: 1, color: colour("ink"), dash: "dot" } }),
  ]);
}

function drawOverTime(id, side, height, traces, { shapes = [], ...layout }) {
  draw(id, height, traces, { xaxis: timeAxis(side.plan, id), shapes: [...periodShapes(side), ...shapes], ...layout });
}

// Whether a time without events comes before a column, and is at least half as long as the column.
function followsGap(columns, at) {
  return at > 0 && columns[at].start - columns[at - 1].end >= (columns[at].end - columns[at].start) / 2;
}

// `inGaps` is its value where there were no events. By default it has none there.
function line(plan, values, say, style, { symbol = [], inGaps = null, ...marker } = {}) {
  const columns = columnsOf(plan);
  const withGaps = (each, gap = () => [null, null]) => columns.flatMap((_, at) => (followsGap(columns, at) ? [...gap(at), each[at]] : [each[at]]));
  return {
    x: withGaps(middles(plan), (at) => [columns[at - 1].end, columns[at].start - 1].map((ms) => position(plan, ms))),
    y: withGaps(values, () => [inGaps, inGaps]),
    hovertext: withGaps(columns.map((column, at) => hover(say(at), periodName(column)))),
    mode: "lines+markers",
    line: { width: 2, ...style },
    marker: { size: columns.length > 60 ? 3 : 5, color: style.color, symbol: withGaps(symbol), ...marker },
    cliponaxis: false,
  };
}

// Each unbroken run of intervals is one closed shape.
function band(plan, low, high, fillcolor) {
  const xs = middles(plan);
  const runs = [[]];
  columnsOf(plan).forEach((_, at, columns) => {
    const isKnown = low[at] !== null && high[at] !== null;
    if (!isKnown || followsGap(columns, at)) runs.push([]);
    if (isKnown) runs.at(-1).push(at);
  });
  const around = (out, back) => runs.flatMap((run) => [...run.map((at) => out[at]), ...run.map((at) => back[at]).reverse(), null]);
  return { x: around(xs, xs), y: around(low, high), fill: "toself", fillcolor, mode: "none", hoverinfo: "skip" };
}

function alertMarks(plan, values, periods) {
  const xs = middles(plan);
  const alerts = periods.filter((at) => at < plan.columns);
  const size = xs.length > 60 ? 5 : innerWidth < 600 ? 6 : 8;
  return {
    x: alerts.map((at) => xs[at]),
    y: alerts.map((at) => values[at]),
    mode: "markers", hoverinfo: "skip", cliponaxis: false,
    marker: { symbol: "diamond", size, color: colour("alert"), line: { color: colour("card"), width: xs.length > 60 ? 0 : 1 } },
  };
}

// A series with its interval, and a mark wherever its alert was open.
function banded(plan, series, name, style, marker, opacity = "22") {
  const say = (at) => `${name}: ${spell(series, series.value[at])}${interval(series, at) && ` (${interval(series, at)})`}`;
  return [
    ...(series.low ? [band(plan, series.low, series.high, `${style.color}${opacity}`)] : []),
    line(plan, series.value, say, style, marker),
    alertMarks(plan, series.value, series.alerts),
  ];
}

function level(y, text, color) {
  return {
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, layer: "below", line: { color, width: 1.5, dash: "dot" } }],
    annotations: [{ text, xref: "paper", x: 1, y, xanchor: "left", showarrow: false, font: { color } }],
    margin: { r: 62 },
  };
}

const lineKey = (text, color, dash) =>
  el("span", { class: "key line", style: `--key:${color};--dash:${{ dash: "dashed", dot: "dotted" }[dash] ?? "solid"}` }, text);
const swatch = (kind, text) => el("span", { class: `key ${kind}` }, text);
const rowBars = (x, color, offset, width, hovertext) =>
  ({ type: "bar", orientation: "h", x, y: x.map((_, at) => at), offset, width, hovertext, marker: { color: colour(color) } });
const alertKey = () => el("span", { class: "key mark" }, "alert open");

function drawEvidence(id, side, watch, height) {
  const say = (at) => `${figure(watch.ratio[at], "share")} of the threshold`;
  drawOverTime(id, side, height, [line(side.plan, watch.ratio, say, { color: colour("term") }), alertMarks(side.plan, watch.ratio, watch.alerts)], {
    yaxis: { range: [-0.04, 1.25], tickvals: [0, 0.5, 1], tickformat: ".0%" },
    ...level(1, "threshold", colour("alert")),
  });
}

// A series over time, with a line at the level of the period that it is compared with.
function drawSeries(id, [now, other], series, otherValue, more = []) {
  const symbol = columnsOf(now.plan).map((column) => (column.mark === "partial" || (series.needsLabels && !column.isMature) ? "circle-open" : "circle"));
  const guide = other.period.kind === "reference" ? "reference" : "compared";
  drawOverTime(id, now, 220, [...more, ...banded(now.plan, series, series.title, { color: colour("current") }, { symbol, inGaps: series.metric === "volume" ? 0 : null })], {
    yaxis: series.unit === "share" ? { tickformat: "~%" } : {},
    margin: { r: 62 },
    ...((otherValue ?? null) === null ? {} : level(otherValue, guide, colour("soft"))),
  });
}

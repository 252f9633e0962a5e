// What all charts share. plotly.js reads a little HTML in its labels, so all text goes through `inert`.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const hover = (...lines) => lines.filter(Boolean).map(inert).join("<br>");
const isNarrow = (id) => byId(id).clientWidth < 480;
const AXIS = { fixedrange: true, zeroline: false, gridcolor: "#edf0f3", automargin: true, ticklabelstandoff: 4 };

function draw(id, height, traces, { xaxis, yaxis, margin, ...layout }) {
  const width = byId(id).clientWidth;
  if (!width) return;
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("soft") };
  Plotly.react(id, traces.map((trace) => ({ hoverinfo: "text", ...trace })), {
    width, height, font,
    margin: { l: 44, r: 12, t: 10, b: 28, ...margin },
    xaxis: { ...AXIS, ...xaxis },
    yaxis: { ...AXIS, ...yaxis },
    showlegend: false,
    dragmode: false,
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: colour("ink"), bordercolor: colour("ink"), font: { ...font, size: 12, color: "#fff" } },
    ...layout,
  }, { displayModeBar: false, typesetMath: false });
}

// The last three periods are not columns; see periods.py.
const columnsOf = (plan) => plan.periods.slice(0, -3);
const position = (plan, ms) => (plan.isRows ? ms / DAY_MS + 0.5 : new Date(ms).toISOString().slice(0, -1));
const middles = (plan) => columnsOf(plan).map(({ start, end }) => position(plan, (start + end) / 2));

function timeAxis(plan) {
  const { start, end } = plan.periods.at(-1);
  const shared = { range: [position(plan, start), position(plan, end)], showgrid: false, ticks: "outside", tickcolor: colour("line"), tickangle: 0 };
  if (!plan.isRows) return { ...shared, type: "date", nticks: innerWidth < 600 ? 4 : 7 };
  return { ...shared, type: "linear", tickprefix: "window ", tick0: 1, dtick: Math.ceil((end - start) / DAY_MS / (innerWidth < 600 ? 2 : 5)) };
}

// One row for each label, first on top.
function rowAxis(labels, longest) {
  const ticktext = labels.map((label) => inert(shorten(label, longest)));
  return { tickvals: labels.map((_, at) => at), ticktext, range: [labels.length - 0.5, -0.5], showgrid: false, ticks: "", tickfont: { size: 12, color: colour("ink") } };
}

function line(plan, values, say, style, marker = {}) {
  const columns = columnsOf(plan);
  return {
    x: middles(plan),
    y: values.slice(0, columns.length),
    hovertext: columns.map((column, at) => hover(say(at), column.name)),
    mode: "lines+markers",
    line: { width: 2, ...style },
    marker: { size: columns.length > 60 ? 3 : 5, color: style.color, ...marker },
    cliponaxis: false,
  };
}

// Each unbroken run of intervals is one closed shape.
function band(plan, low, high, fillcolor) {
  const xs = middles(plan);
  const runs = [[]];
  xs.forEach((_, at) => (low[at] === null || high[at] === null ? runs.push([]) : runs.at(-1).push(at)));
  const around = (out, back) => runs.flatMap((run) => [...run.map((at) => out[at]), ...run.map((at) => back[at]).reverse(), null]);
  return { x: around(xs, xs), y: around(low, high), fill: "toself", fillcolor, mode: "none", hoverinfo: "skip" };
}

function alertMarks(plan, values, alerts) {
  const xs = middles(plan);
  const size = xs.length > 60 ? 5 : innerWidth < 600 ? 6 : 8;
  return {
    x: alerts.map((at) => xs[at]),
    y: alerts.map((at) => values[at]),
    mode: "markers", hoverinfo: "skip", cliponaxis: false,
    marker: { symbol: "diamond", size, color: colour("alert"), line: { color: "#fff", width: xs.length > 60 ? 0 : 1 } },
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
const alertKey = () => el("span", { class: "key mark" }, "alert open");

function drawEvidence(id, plan, watch, height) {
  const say = (at) => `${figure(watch.ratio[at], "share")} of the threshold`;
  draw(id, height, [line(plan, watch.ratio, say, { color: colour("term") }), alertMarks(plan, watch.ratio, watch.alerts)], {
    xaxis: timeAxis(plan),
    yaxis: { range: [-0.04, 1.25], tickvals: [0, 0.5, 1], tickformat: ".0%" },
    ...level(1, "threshold", colour("alert")),
  });
}

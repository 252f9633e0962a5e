// Numbers and times as text. What could not be measured is a dash, never 0.

const DAY_MS = 86400000;
const NOTHING = "–";

const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const fixed = (value, digits) => ((value ?? null) === null ? NOTHING : value.toFixed(digits));

function figure(value, unit) {
  if ((value ?? null) === null) return NOTHING;
  if (unit !== "share") return value.toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${(100 * value).toFixed(value && Math.abs(value) < 0.01 ? 2 : 1)}%`;
}

function signed(value, unit) {
  if (value === null) return NOTHING;
  return (value > 0 ? "+" : "") + figure(value, unit).replace("%", "");
}

const isGap = (series) => series.metric.endsWith("_gap");

function spell(series, value = null) {
  if (series.metric === "impact_ratio") return fixed(value, 2);
  return (isGap(series) ? signed : figure)(value, series.unit);
}

function interval(series, at) {
  const [low, high] = [series.low?.[at] ?? null, series.high?.[at] ?? null];
  return low === null || high === null ? "" : `${spell(series, low)} to ${spell(series, high)}`;
}

// Breaks a name into lines for a chart, at its own punctuation where it can.
function wrapped(text, most) {
  return text.match(new RegExp(`.{1,${most}}$|.{${most >> 1},${most - 1}}(?:[ _/-]|\\.(?!\\d))|.{1,${most}}`, "gu")) ?? [""];
}

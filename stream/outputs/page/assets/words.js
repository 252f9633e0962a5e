// Numbers and times as text. What could not be measured is a dash, never 0.

const DAY_MS = 86400000;
const NOTHING = "–";

const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const fixed = (value, digits) => (value === null ? NOTHING : value.toFixed(digits));
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function figure(value, unit) {
  if (value === null) return NOTHING;
  if (unit !== "share") return value.toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${(100 * value).toFixed(value && Math.abs(value) < 0.01 ? 2 : 1)}%`;
}

function signed(value, unit) {
  if (value === null) return NOTHING;
  return (value > 0 ? "+" : "") + figure(value, unit).replace("%", "");
}

const isGap = (series) => series.metric.endsWith("_gap");

function spell(series, value) {
  if (series.metric === "impact_ratio") return fixed(value, 2);
  return (isGap(series) ? signed : figure)(value, series.unit);
}

function interval(series, at) {
  const [low, high] = [series.low?.[at] ?? null, series.high?.[at] ?? null];
  return low === null || high === null ? "" : `${spell(series, low)} to ${spell(series, high)}`;
}

// Row windows are dated one a day from 1970, which means nothing to a reader.
function moment(plan, ms, isEnd) {
  if (plan.isRows) return `window ${ms / DAY_MS + (isEnd ? 0 : 1)}`;
  const hasSeconds = plan.periods.some((period) => period.start % 60000 || period.end % 60000);
  const hasTimes = ms % DAY_MS || plan.periods.some((period) => period.end % DAY_MS);
  return new Date(ms).toISOString().slice(0, hasSeconds ? 19 : hasTimes ? 16 : 10).replace("T", " ");
}

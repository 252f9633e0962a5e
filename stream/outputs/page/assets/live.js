// Keeps the live page fresh. Once the monitor stops answering, no model keeps its last status.

const POLL_MS = 1000;
const PATIENCE_MS = 8000;
const DETAIL_PATIENCE_MS = 60000;
const MOST_SEGMENTS = 12;

const tags = new Map();
let heardAt = null;

const clockTime = (date) => `${date.toISOString().slice(11, 19)} UTC`;

async function get(url, patienceMs) {
  const response = await fetch(url, { signal: AbortSignal.timeout(patienceMs) });
  if (!response.ok) throw new Error(response.status === 503 ? "cannot read its store" : `answered ${response.status}`, { cause: "answer" });
  return [await response.text(), response.headers.get("ETag")];
}

async function fetchStatus() {
  try {
    models = JSON.parse((await get("page/status.json", PATIENCE_MS))[0]).models;
    heardAt = new Date();
    fill("pulse", `Live, updated ${clockTime(heardAt)}`);
  } catch (error) {
    const lost = {
      status: "unknown",
      headline: `The monitor ${error.cause === "answer" ? error.message : "cannot be reached"}.`,
      evidence: heardAt ? `What follows is from ${clockTime(heardAt)}, and may be out of date.` : "",
      nextStep: "Check that driftgauge is running, and read its log. This page keeps trying.",
    };
    models = (models.length ? models : [{ name: "", losses: [] }]).map((model) => ({ ...model, ...lost }));
    fill("pulse", "Not live");
  }
  showStatus();
}

// Of the chosen model, of the one that it is compared with, and of its segments.
async function fetchDetails() {
  if (!models.length || document.hidden || chosenModel().status === "unknown") return;
  const segments = worstFirst(familyOf(chosenModel())).slice(0, MOST_SEGMENTS).map((model) => model.name);
  for (const name of new Set(present([chosenModel().name, view.get("versus"), segments]))) await fetchDetail(name);
}

async function fetchDetail(name) {
  // Naming the chosen periods keeps them on offer, however the charts come to be pooled.
  const query = new URLSearchParams([["name", name], ...present([view.get("period"), view.get("against")]).map((key) => ["period", key])]);
  const answer = await get(`page/model.json?${query}`, DETAIL_PATIENCE_MS).catch(() => null);
  if (!answer) {
    fill("scope", "The charts could not be refreshed, and may be out of date.");
    tags.delete(name);
    return;
  }
  const [text, tag] = answer;
  if (tag && tag === tags.get(name)) return;
  tags.set(name, tag);
  details.set(name, JSON.parse(text));
  render();
}

async function repeat(task) {
  try {
    await task();
  } finally {
    setTimeout(repeat, POLL_MS, task);
  }
}

if (!report) {
  // Apart, so that slow charts never hold up the status.
  repeat(fetchStatus).then(() => repeat(fetchDetails));
  // A hidden tab's timers are slowed down.
  document.addEventListener("visibilitychange", () => document.hidden || fetchStatus());
}

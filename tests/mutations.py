"""Breaks the core in one place at a time, in a copy, and checks that a test notices. Run `make mutations`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The quickest and likeliest first, since a run stops at its first failure.
TESTS = (
    "windows labels service metrics/test_new_family.py metrics/test_fairness.py store metrics alerts offline"
)
# A module in `stream`, what it says, and what it is made to say.
MUTATIONS = [
    ("windows/watermark", "reached_ms = min(newest_ms for", "reached_ms = max(newest_ms for"),
    ("windows/watermark", "else max(watermark_ms, reached_ms)", "else reached_ms"),
    ("windows/watermark", "reached_ms = min(reached_ms, now_ms)", "pass"),
    ("windows/watermark", "min(newest_ms + quiet_ms, last_end_ms + grace_ms)", "newest_ms + quiet_ms"),
    ("windows/watermark", "now_ms - self.caught_up_at_ms > IDLE_MARK_LASTS_MS", "False"),
    ("windows/watermark", "max(self.next_offset or 0, reading.position)", "reading.position"),
    ("windows/watermark", "return bool(end > first)", "return False"),
    ("windows/life", "self.reached_ms >= window.end_ms + self.grace_ms", "self.reached_ms >= window.end_ms"),
    ("windows/life", "if filling.out_of_order:", "if False:"),
    ("windows/life", "_GROWTH_THAT_COUNTS = 1.01", "_GROWTH_THAT_COUNTS = 1"),
    ("windows/life", "Step.LABELS_JUDGED): Stage.MATURE", "Step.LABELS_JUDGED): Stage.CLOSED"),
    ("windows/summary", "summaries[:, where] = np.nan", "pass"),
    (
        "windows/decision_rows",
        "newer = times_ms >= self.label_times_ms[rows]",
        "newer = times_ms == times_ms",
    ),
    ("labels/arrived", "self._used_to[first[rows]] = end", "pass"),
    ("labels/arrived", 'searchsorted(deadline_ms, "right")', "searchsorted(deadline_ms)"),
    ("labels/join", "every if group.is_fresh else fresh", "fresh"),
    ("labels/join", "unused.times_ms < expired_before_ms", "unused.times_ms > expired_before_ms"),
    ("labels/maturity", "return self.has_matched and label_time_ms", "return label_time_ms"),
    ("labels/maturity", "+ config.wait_ms if has_times", "+ config.wait_ms if False"),
    ("labels/maturity", "return not life.unlabelled or (", "return True or ("),
    ("labels/maturity", "caught_up_at_ms(self.partitions) >= waited_at_ms", "True"),
    ("pipeline/joining", "len(decisions) and is_fair_sample", "len(decisions)"),
    ("pipeline/joining", "transaction.pending.drop_decisions(life.window.start_ms)", "pass"),
    ("pipeline/adding", "if record.stage in JUDGED else 0", "if record.stage not in JUDGED else 0"),
    ("pipeline/adding", "window.end_ms <= transaction.deleted_to_ms", "False"),
    ("pipeline/intake", "events = events[is_wanted[raw.records]]", "pass"),
    ("pipeline/intake", "events.times_ms > now_ms + DAY_MS", "events.times_ms > now_ms + 99_999 * DAY_MS"),
    ("pipeline/judging", 'transaction.save_state(plan_id, "decision_state", judge.state())', "pass"),
    ("pipeline/judging", "transaction.revise_plan(plan_id, judge.alert_set.plan)", "pass"),
    ("pipeline/judging", "newest is not None and plan_id < newest.plan_id", "False"),
    ("metrics/families/fairness", "(1 if is_smaller else -1)", "(-1 if is_smaller else 1)"),
    ("metrics/families/classes", "else replace(watch, sides=FALL)", "else watch"),
    ("alerts/detector", "if confirms and not confirms(", "if False and not confirms("),
    ("alerts/detector", 'kept.intersection(compress(before, old["alerting"]))', "set()"),
    ("alerts/detector", "before[key] if key in kept else", "before[key] if False else"),
    ("alerts/judge", "if self._is_new or not", "if not"),
    ("alerts/verdict", "position.get(key, len(position))", "position.get(key, 0)"),
    ("service/tracker", "stored[number].next_offset != mine.next_offset", "False"),
]


def first_failure(copy: Path) -> str | None:
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "-k", "not postgresql"]
    paths = [f"tests/{each}" for each in TESTS.split()]
    done = subprocess.run(
        command + paths, cwd=copy, env=os.environ | {"PYTHONPATH": str(copy)}, capture_output=True, text=True
    )
    failed = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert failed or not done.returncode, done.stdout
    return next(iter(failed), None)


def main(wanted: str = "") -> int:
    survivors = 0
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name) / "driftgauge"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        for module, right, wrong in (each for each in MUTATIONS if wanted in " ".join(each)):
            path = copy / "stream" / f"{module}.py"
            text = path.read_text()
            assert text.count(right) == 1, f"{module} no longer says: {right}"
            path.write_text(text.replace(right, wrong))
            caught = first_failure(copy)
            path.write_text(text)
            shutil.rmtree(path.with_name("__pycache__"), ignore_errors=True)
            print(f"{module}: {right} -> {wrong}\n    {caught or 'SURVIVED'}", flush=True)
            survivors += not caught
    return survivors


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

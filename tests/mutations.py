"""Breaks the core in one place at a time, in a copy, and checks that a test notices. Run `make mutations`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# For each file of tests, and a word from the names of those that should notice:
# a module in `stream`, what it says, and what it is made to say.
MUTATIONS = {
    "windows/test_watermark.py": [
        ("windows/watermark", "reached_ms = min(newest_ms for", "reached_ms = max(newest_ms for"),
        ("windows/watermark", "else max(watermark_ms, reached_ms)", "else reached_ms"),
        ("windows/watermark", "reached_ms = min(reached_ms, now_ms)", "pass"),
        ("windows/watermark", "quiet_ms, last_end_ms + grace_ms)", "quiet_ms, now_ms)"),
        ("windows/watermark", "now_ms - self.caught_up_at_ms > IDLE_MARK_LASTS_MS", "False"),
    ],
    "windows/test_life.py": [
        ("windows/life", ">= window.end_ms + self.grace_ms", ">= window.end_ms"),
        ("windows/life", "if filling.out_of_order:", "if False:"),
        ("windows/life", "Step.LABELS_JUDGED): Stage.MATURE", "Step.LABELS_JUDGED): Stage.CLOSED"),
    ],
    "labels/test_arrived.py": [
        ("labels/arrived", "self._used_to[first[rows]] = end", "pass"),
        ("labels/arrived", 'searchsorted(deadline_ms, "right")', "searchsorted(deadline_ms)"),
    ],
    "service/test_timelines.py keeps_its_offset": [
        ("windows/watermark", "max(self.next_offset or 0, reading.position)", "reading.position"),
    ],
    "service/test_timelines.py unsorted": [("windows/watermark", "return bool(end > first)", "return False")],
    "service/test_timelines.py stuck": [("windows/life", "_COUNTS = 1.01", "_COUNTS = 1")],
    "service/test_timelines.py added_later": [
        ("pipeline/intake", "events = events[is_wanted[raw.records]]", "pass"),
    ],
    "service/test_timelines.py another_process": [
        ("service/tracker", "stored[number].next_offset != mine.next_offset", "False"),
    ],
    "service/test_timelines.py restarts_change": [
        ("pipeline/judging", "transaction.save_state(plan_id, judge, _run(", "(plan_id, judge, _run("),
    ],
    "service/test_timelines.py slow_replay": [
        ("pipeline/intake", "> now_ms + DAY_MS", "> now_ms + 99_999 * DAY_MS"),
    ],
    "store/test_store.py retention": [
        ("pipeline/adding", "window.end_ms <= transaction.deleted_to_ms", "False"),
    ],
    "service/test_labels.py corrected": [
        ("windows/decision_rows", "times_ms >= self.label_times_ms[rows]", "times_ms == times_ms"),
    ],
    "service/test_labels.py before_its_decision": [
        ("labels/join", "if fresh or group.oldest_ms", "if group.oldest_ms"),
        ("labels/join", "times_ms < self.expired_before_ms", "times_ms > self.expired_before_ms"),
    ],
    "service/test_labels.py until_a_label": [("labels/maturity", "if self.has_matched else", "if True else")],
    "service/test_labels.py come_after_the_wait": [("labels/maturity", "if has_times else", "if False else")],
    "service/test_labels.py delay_depends": [
        ("labels/maturity", "return not life.unlabelled or (", "return True or ("),
    ],
    "service/test_labels.py wall_clock_too": [
        ("labels/maturity", "caught_up_at_ms(self.partitions) >= waited_at_ms", "True"),
    ],
    "service/test_labels.py only_bad_outcomes": [
        ("pipeline/joining", "len(decisions) and is_fair_sample", "len(decisions)"),
    ],
    "service/test_labels.py decisions_are_deleted": [
        ("pipeline/joining", "transaction.pending.drop_decisions(life.window.start_ms)", "pass"),
    ],
    "service/test_labels.py learnt_once": [
        ("pipeline/judging", "transaction.revise_plan(plan_id, alert_set.plan)", "pass"),
    ],
    "service/test_late_events.py second_shard": [
        ("pipeline/adding", "if record.stage in JUDGED:", "if False:"),
        ("pipeline/fold", "QUIET_MS if is_large else", "QUIET_MS if False else"),
    ],
    "service/test_late_events.py lengthen_the_reach": [
        ("pipeline/fold", "life.window.start_ms <= self.reach_ms", "life.window.start_ms"),
    ],
    "service/test_late_events.py trickle": [
        ("pipeline/fold", "QUIET_MS if is_large else", "QUIET_MS if True else"),
    ],
    "service/test_late_events.py oldest_change": [
        ("pipeline/fold", "min(start_ms, self.stale_from_ms)", "start_ms"),
    ],
    "service/test_late_events.py keeps_its_id": [
        ("pipeline/judging", "reconciled(stored, incidents.all)", "incidents.all"),
    ],
    "service/test_edits.py outlast": [
        ("pipeline/editing", "accepted = carried_acceptances(before, plan, touched)", "accepted = []"),
        ("pipeline/editing", "apart, edit_of=before.edit_of or old_id, **stamps", "apart"),
    ],
    "service/test_edits.py has_left_kafka": [("service/preparing", "if must and not is_same:", "if False:")],
    "service/test_edits.py new_where": [("pipeline/editing", '("where", "task"))  #', '("task",))  #')],
    "service/test_failures.py without_its_topic": [
        ("service/registry", "model.retry_at_ms = self._clock() + model.retry_after_ms", "pass"),
        ("service/registry", 'self._note(name, failure="")', "pass"),
        ("service/registry", "self._note(name, failure=_cause(error))", "pass"),
    ],
    "service/test_upkeep.py counts_nothing_twice": [
        ("service/upkeep", "counted_to[number] = max(at, counted_to.get(number, 0))", "pass"),
        ("service/upkeep", "incident.withdraw()", "pass"),
    ],
    "service/test_upkeep.py refused": [
        ("service/upkeep", "0 < first[partition] == needed[partition]", "False")
    ],
    "service/test_sequences.py replica": [
        ("service/registry", "for feed in config.feeds", "for feed in model.config.feeds")
    ],
    "service/test_sequences.py not_forgotten": [
        ("pipeline/judging", "while transaction.folds[judge].work_at_ms is not None", "while False"),
    ],
    "service/test_sequences.py accepted_after": [
        ("service/upkeep", "if span.id > plan_id and", "if False and")
    ],
    "service/test_sequences.py longer_window": [("service/upkeep", "min(start_ms, stored_ms)", "start_ms")],
    "service/test_sequences.py leaves_the_store": [
        ("service/registry", "if model.was_stored and not transaction.exists", "if False"),
    ],
    "service/test_sequences.py beyond_reach": [
        ("pipeline/judging", "incident.raised_ms > life.window.end_ms", "False"),
    ],
    "service/test_sequences.py replaced_reference": [
        ("pipeline/judging", "return newest_id > plan_id and", "return False and"),
    ],
    "metrics/test_new_family.py": [
        ("windows/summary", "summaries[:, where] = np.nan", "pass"),
        ("alerts/verdict", "position.get(key, len(position))", "position.get(key, 0)"),
    ],
    "service/test_edits.py carries_on": [
        ("alerts/detector", "before[key] if key in kept else", "before[key] if False else"),
    ],
    "metrics/test_fairness.py points_the_way": [
        ("metrics/families/fairness", "(1 if is_smaller else -1)", "(-1 if is_smaller else 1)"),
    ],
    "metrics/test_performance.py improves": [
        ("metrics/families/classes", "else replace(watch, sides=FALL)", "else watch"),
    ],
    "metrics/test_performance.py": [
        ("alerts/detector", "if confirms and not confirms(", "if False and not confirms(")
    ],
    "service/test_edits.py raises_the_like": [("alerts/judge", "if self._is_new or not", "if not")],
    "service/test_late_events.py quiet_partition": [
        ("pipeline/fold", "if is_large and lag_ms <=", "if False and lag_ms <=")
    ],
    "alerts/test_changes.py": [
        ("alerts/grouping", "incident.began_ms <= first.raised_ms + slack_ms", "True"),
        ("alerts/changes", "and not any(map(_is_harm, standing))", ""),
        ("store/transaction", "self._post_news(self._changes_before)", "pass"),
    ],
    "alerts/test_broken_feeds.py": [
        ("alerts/diagnosis", "if not on_decisions.has_seen_enough:", "if False:"),
        ("alerts/judge", "bool(verdict and verdict.is_broken)", "False"),
        ("alerts/volume", "may_alert and not is_new_gap", "may_alert"),
    ],
}


def first_failure(copy: Path, tests: str) -> str | None:
    file, *words = tests.split()
    chosen = " and ".join([*words, "not postgresql"])
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "-k", chosen, f"tests/{file}"]
    done = subprocess.run(
        command, cwd=copy, env=os.environ | {"PYTHONPATH": str(copy)}, capture_output=True, text=True
    )
    failed = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert failed or not done.returncode, done.stdout
    return next(iter(failed), None)


def main(wanted: str = "") -> int:
    survivors = 0
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name) / "driftgauge"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        every = [(tests, *each) for tests, mutations in MUTATIONS.items() for each in mutations]
        for tests, module, right, wrong in (each for each in every if wanted in " ".join(each)):
            path = copy / "stream" / f"{module}.py"
            text = path.read_text()
            assert text.count(right) == 1, f"{module} no longer says: {right}"
            path.write_text(text.replace(right, wrong))
            caught = first_failure(copy, tests)
            path.write_text(text)
            shutil.rmtree(path.with_name("__pycache__"), ignore_errors=True)
            print(f"{module}: {right} -> {wrong}\n    {caught or 'SURVIVED'}", flush=True)
            survivors += not caught
    return survivors


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Joining stored labels to stored decisions, and deciding when a window's labels are mature.

Bad outcomes come sooner than good ones, so a young window would look like concept drift. A window is
judged on its labels once: when all have come, or when the labels' own time has passed its end plus the wait.
"""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from stream.config.model import ModelConfig
from stream.config.values import DAY_MS, WEEK_MS
from stream.engine.judging import MOST_AT_ONCE, judge_labels
from stream.store.ledger import Ledger
from stream.store.windows import Progress
from stream.windows.cohort import Cohort
from stream.windows.labelling import absent_label
from stream.windows.outcomes import label_part
from stream.windows.watermark import Partition, caught_up_at_ms

_ALL = 10**9
_BACKFILL_QUIET_MS = 600_000


class Join:
    """One pass, within one transaction. With `is_final`, both topics have been read to their ends."""

    def __init__(self, config: ModelConfig, ledger: Ledger, now_ms: int, is_final: bool = False) -> None:
        self._config, self._ledger, self._now_ms, self._is_final = config, ledger, now_ms, is_final
        self._partitions: Sequence[Partition] = [
            *ledger.partitions((config.labels and config.labels.topic) or "").values()
        ]
        self._absent = absent_label(config)

    def run(self) -> int:
        """Returns how many windows it moved on."""
        self._match()
        return self._ripen()

    def _match(self) -> None:
        pending, expired_before_ms = self._ledger.pending, self._expired_before_ms()
        fresh_by_start, groups = pending.windows(), list(pending.label_groups())
        has_fresh = any(fresh_by_start.values())
        groups = [each for each in groups if has_fresh or each.is_fresh or each.oldest_ms < expired_before_ms]
        if not (has_fresh or groups):
            return
        progress = {each.window.start_ms: each for each in self._ledger.windows.open_to_labels(_ALL)}
        for start_ms in (start_ms for start_ms, is_fresh in fresh_by_start.items() if is_fresh):
            if cohort := pending.take_decisions(start_ms):
                self._keep(progress[start_ms], cohort)
        for group in groups:
            labels = pending.take_labels(group.chunk_ids)
            unused = np.ones(len(labels), bool)
            for start_ms in (
                start_ms for start_ms, is_fresh in fresh_by_start.items() if is_fresh or group.is_fresh
            ):
                rows, found = labels.match(pending.ids(start_ms), unused)
                if len(rows) and (cohort := pending.take_decisions(start_ms)):
                    self._keep(progress[start_ms], cohort.with_labels(rows, found.values, found.times_ms))
            expired = unused & (labels.times_ms < expired_before_ms)
            self._ledger.tally.matched_labels += int(np.sum(~unused))
            self._ledger.tally.expired_labels += int(expired.sum())
            pending.add_labels(labels[unused & ~expired], is_fresh=False, chunk_id=group.chunk_ids[0])

    def _expired_before_ms(self) -> int:
        """A label comes after its decision, so one is given up once decisions are judged well past it."""
        reached_ms = [each.window.start_ms for each in self._ledger.windows.unjudged(1)]
        return min([self._ledger.watermark_ms or 0, *reached_ms]) - min(self._config.wait_ms, DAY_MS)

    def _keep(self, each: Progress, cohort: Cohort) -> None:
        self._ledger.pending.add_decisions(each.window.start_ms, cohort, is_fresh=False)
        unlabelled = int(np.isnan(cohort.labels).sum())
        self._ledger.windows.save({each.window: {"unlabelled": unlabelled, "ripe_at_ms": None}})
        # Where no label means one thing, the labels so far are all of the other, and their figures false.
        if unlabelled < len(cohort) and (each.labels_judged or not unlabelled or np.isnan(self._absent)):
            self._summarise(each, cohort)

    def _summarise(self, each: Progress, cohort: Cohort) -> None:
        plan = self._ledger.panel(each.plan_id).plan
        self._ledger.windows.save_labels(each, *label_part(plan, cohort.with_absent(self._absent)))

    def _ripen(self) -> int:
        ledger = self._ledger
        windows = list(takewhile(lambda each: each.judged, ledger.windows.open_to_labels(_ALL)))
        ripe = list(takewhile(self._is_ripe, windows))
        ledger.windows.save(
            {each.window: {"ripe_at_ms": self._now_ms} for each in ripe if not each.ripe_at_ms}
        )
        abandoned = list(takewhile(self._is_abandoned, windows[len(ripe) :]))
        unseen = [each.window for each in abandoned if not each.labels_judged]
        ledger.windows.save_label_verdicts(unseen, [None] * len(unseen))
        waiting = [each for each in (*ripe, *windows[len(ripe) + len(abandoned) :]) if not each.labels_judged]
        mature = list(takewhile(lambda each: not each.unlabelled or self._has_settled(each), waiting))[
            :MOST_AT_ONCE
        ]
        for each in mature if not np.isnan(self._absent) else ():
            if each.unlabelled and (cohort := ledger.pending.take_decisions(each.window.start_ms)):
                ledger.pending.add_decisions(each.window.start_ms, cohort, is_fresh=False)
                self._summarise(each, cohort)
        judge_labels(ledger, mature)
        closed = [each for each in ripe if (each.labels_judged or each in mature) and self._has_waited(each)]
        for each in (*closed, *abandoned):
            ledger.pending.drop_decisions(each.window.start_ms)
        ledger.windows.save({each.window: {"labels_closed": True} for each in (*closed, *abandoned)})
        return len(mature) + len(closed) + len(abandoned)

    def _is_ripe(self, each: Progress) -> bool:
        """Until a label has matched, the ids may be wrong, and no label cannot be taken to mean anything."""
        label_time_ms = min(self._now_ms, max((one.newest_ms or 0 for one in self._partitions), default=0))
        return (
            self._ledger.tally.matched_labels > 0
            and label_time_ms >= each.window.end_ms + self._config.wait_ms
        )

    def _has_settled(self, each: Progress) -> bool:
        """A batch of labels can pass the wait at once, so it must all be read, and then be quiet.

        Old decisions that were only just read may get their labels in several batches.
        """
        quiet_ms = self._config.grace_ms
        if each.filling.grew_at_ms > each.window.end_ms + self._config.wait_ms:
            quiet_ms = max(quiet_ms, min(self._config.wait_ms, _BACKFILL_QUIET_MS))
        is_quiet = caught_up_at_ms(self._partitions) >= (each.ripe_at_ms or self._now_ms) + quiet_ms
        return self._is_ripe(each) and (self._is_final or is_quiet)

    def _has_waited(self, each: Progress) -> bool:
        """Decisions are kept for the wait by the wall clock too, so that a backfill's labels find them."""
        return caught_up_at_ms(self._partitions) >= each.filling.grew_at_ms + self._config.wait_ms

    def _is_abandoned(self, each: Progress) -> bool:
        """Labels have stopped for good, so the window's decisions go without being judged."""
        patience_ms = self._config.wait_ms + max(self._config.wait_ms, WEEK_MS)
        is_past = (self._ledger.watermark_ms or 0) > each.window.end_ms + patience_ms
        return is_past and caught_up_at_ms(self._partitions) > each.filling.grew_at_ms + patience_ms

"""One model's pipeline in memory, for events that may come in any order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from stream.alerts.findings import Findings
from stream.config.parts import Column
from stream.errors import InputError
from stream.events.batch import REFUSALS, RawBatch
from stream.moments import END_OF_TIME_MS
from stream.pipeline.adding import Addition, add_rest, add_summaries
from stream.pipeline.intake import Intake
from stream.pipeline.joining import join_labels
from stream.pipeline.judging import judge_complete_windows
from stream.pipeline.memory import PLAN_ID, MemoryTransaction
from stream.pipeline.training import Trained
from stream.pipeline.transaction import findings_in
from stream.sources.files import name_of, read_columns
from stream.sources.files.formats import Rows
from stream.windows.life import Horizon
from stream.windows.summary import WindowSummary
from stream.windows.watermark import Partition


class OfflineRun:
    """Takes all the events, then all the labels, and then judges."""

    def __init__(self, trained: Trained, now_ms: int, segments: Mapping[Column, Sequence[str]] = {}) -> None:
        self.transaction, self._now_ms = MemoryTransaction(trained), now_ms
        self._alert_set, self._config = trained.alert_set, trained.alert_set.plan.config
        self._intake = Intake(self._config, segments=segments)

    def read(self, raw: RawBatch) -> None:
        """Adds a batch of events."""
        admitted = self._intake.admit(raw, self._now_ms)
        self.add(self._alert_set.summariser.by_window(admitted.events))
        self.add(self._alert_set.summariser.of_skipped(*admitted.skipped))
        add_rest(self.transaction, admitted)

    def add(self, summaries: Iterable[WindowSummary]) -> None:
        """Adds events that have been summarised already."""
        add_summaries(self.transaction, (Addition(summary, PLAN_ID) for summary in summaries), self._now_ms)

    def judged(self, source: str, labels: Sequence[Rows] = ()) -> Findings:
        """Every window is judged, however recent. `source` names the events, for errors."""
        tally = self.transaction.tally
        is_quiet_segment = tally.skipped["filter"] and not tally.refused
        if not tally.events and not is_quiet_segment:
            reason = REFUSALS[tally.refused.most_common(1)[0][0]] if tally.refused else "there are no rows"
            raise InputError(f"{source}: no event could be read: {reason}.")
        judge_complete_windows(self.transaction, Horizon(END_OF_TIME_MS, self._config.grace_ms))
        if tally.events and self._config.labels_come_later:
            self._join(labels)
        found = findings_in(self.transaction)
        return replace(found, incidents=sorted(found.incidents, key=attrgetter("raised_ms")))

    def _join(self, sources: Sequence[Rows]) -> None:
        labelling, tally, newest_ms = self._alert_set.plan.labelling, self.transaction.tally, 0
        intake = Intake(self._config, of_labels=True, fitted=labelling)
        for raw in (raw for source in sources for raw in read_columns(source, intake.columns)):
            admitted = intake.admit(raw, self._now_ms)
            add_rest(self.transaction, admitted)
            newest_ms = int(admitted.events.times_ms.max(initial=newest_ms))
        partitions = [Partition(newest_ms=newest_ms)]
        join_labels(self.transaction, self._config, partitions, self._now_ms, is_final=True)
        tally.expired_labels += self.transaction.pending.unmatched()
        if sources and not tally.matched_labels and not self._config.where:
            advice = "check that both hold the same ids, and that labels come within labels.wait"
            cause = next((REFUSALS[reason] for reason in tally.refused), advice)
            raise InputError(f"{', '.join(map(name_of, sources))}: no label matches a decision: {cause}.")

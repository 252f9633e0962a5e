"""What the pipeline needs of a store. `memory` and `stream.store` are its two forms.

A change to a window's record lasts only once `update` has been told of it.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal, Protocol

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import State
from stream.alerts.alert_set import AlertSet
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.verdict import Verdict
from stream.events.tally import Tally
from stream.labels.join import Pending
from stream.moments import END_OF_TIME_MS
from stream.pipeline.fold import Fold
from stream.plan.plan import Plan
from stream.plan.tumbling import Window
from stream.windows.decision_rows import DecisionRows
from stream.windows.life import JUDGED, Stage, WindowLife
from stream.windows.scored_rows import ScoredRows

Judge = Literal["decision_state", "label_state"]
JUDGES: tuple[Judge, ...] = ("decision_state", "label_state")
SAMPLES = {"decision_state": "scored", "label_state": "sample"}
"""The attribute of a window that holds the rows which each judge needs."""
STAGES_JUDGED = {"decision_state": JUDGED, "label_state": (Stage.MATURE, Stage.CLOSED)}


@dataclass(kw_only=True)
class WindowRecord(WindowLife):
    """All that is kept of one window."""

    summary: Floats
    sample: DecisionRows | None = None
    """Of its labelled rows, for as long as they may have to be judged."""
    scored: ScoredRows | None = None
    """For as long as its decisions may have to be judged."""
    verdict: Verdict | None = None
    label_verdict: Verdict | None = None
    judgings: int = 0
    """How often it has been judged again."""


class Windows(Protocol):
    """One model's windows. Lists are oldest first."""

    def oldest(self, stage: Stage, most: int | None = None) -> Sequence[WindowLife]:
        """The first `most` in that stage, or all of them. Their summaries may be left out."""

    def newest(self, stages: Sequence[Stage]) -> WindowRecord | None:
        """The last in any of those stages. Its samples may be left out."""

    def read(self, wanted: Sequence[Window]) -> list[WindowRecord]:
        """Those that there are."""

    def between(self, from_ms: int, to_ms: int) -> list[WindowRecord]:
        """Those that start in [from_ms, to_ms). Their samples may be left out."""

    def lives(self, from_ms: int, most: int | None) -> Sequence[WindowLife]:
        """Of those that start then or later."""

    def mark_ripe(self, ended_by_ms: int, now_ms: int) -> None:
        """Sets `ripe_at_ms` where it is not set, on those that await labels and had ended by then."""

    def drop_samples(self, judge: Judge, from_ms: int, to_ms: int) -> None:
        """That judge's, of the windows that start in [from_ms, to_ms) and no longer await its verdict."""

    def has_room(self) -> bool:
        """Whether more may be opened."""

    def insert(self, records: Sequence[WindowRecord]) -> None:
        """Adds windows that are not there yet."""

    def delete(self, records: Sequence[WindowLife]) -> None:
        """Of windows that hold no event, and so no decisions."""

    def update(self, records: Sequence[WindowLife], *attributes: str) -> None:
        """Writes those attributes of the records, and no others."""


class Checkpoints(Protocol):
    """Saved states by their owner's name, and by the time from which they have seen nothing."""

    def starts(self, owner: str) -> list[int]:
        """Oldest first."""

    def load(self, owner: str, start_ms: int) -> State: ...

    def save(self, owner: str, start_ms: int, state: State) -> None:
        """In place of any that it has for that time."""

    def keep_only(self, owner: str, starts_ms: Collection[int]) -> None: ...


class ModelTransaction(Protocol):
    """One model's state, changed whole or not at all."""

    tally: Tally
    folds: dict[Judge, Fold]
    watermark_ms: int | None
    deleted_to_ms: int | None
    """Retention has deleted the windows that ended by then."""
    windows_at_once: int | None
    """The most that should be judged in one transaction."""

    @property
    def windows(self) -> Windows: ...

    @property
    def checkpoints(self) -> Checkpoints: ...

    @property
    def pending(self) -> Pending: ...

    def alert_set(self, plan_id: int) -> AlertSet:
        """That of the plan's latest revision."""

    def revise_plan(self, plan_id: int, plan: Plan) -> None:
        """Only in ways that keep its summaries' parts where they are."""

    def state(self, plan_id: int, judge: Judge) -> State:
        """What one of the plan's two judges last saved."""

    def save_state(self, plan_id: int, judge: Judge, state: State) -> None:
        """Replaces that judge's whole state."""

    def incidents(self, only_open: bool = False) -> list[Incident]:
        """In the order of their ids."""

    def incidents_to_group(self) -> list[Incident]:
        """All of them if it has saved a new one, and else at least those of the changes that are open."""

    def save_incidents(self, changed: Iterable[Incident]) -> None:
        """Gives each new one its id."""


def judged_windows(transaction: ModelTransaction, records: Iterable[WindowRecord]) -> list[JudgedWindows]:
    """Those of the records that have been judged, by plan."""
    found = []
    for plan_id, group in groupby((record for record in records if record.verdict), attrgetter("plan_id")):
        alert_set, same_plan = transaction.alert_set(plan_id), list(group)
        windows = [record.window for record in same_plan]
        summaries = np.array([record.summary for record in same_plan])
        verdicts = [record.verdict.on(*alert_set.decision_keys) for record in same_plan if record.verdict]
        on_labels = [record.label_verdict for record in same_plan]
        on_labels = [verdict and verdict.on(*alert_set.label_keys) for verdict in on_labels]
        found.append(JudgedWindows(alert_set, windows, summaries, verdicts, on_labels))
    return found


def findings_in(
    transaction: ModelTransaction, from_ms: int | None = None, to_ms: int | None = None
) -> Findings:
    """The judged windows that start in [from_ms, to_ms), and the incidents that were open in that time."""
    from_ms = -END_OF_TIME_MS if from_ms is None else from_ms
    to_ms = END_OF_TIME_MS if to_ms is None else to_ms
    incidents = [own for own in transaction.incidents() if own.began_ms < to_ms and own.outlasts(from_ms)]
    judged = judged_windows(transaction, transaction.windows.between(from_ms, to_ms))
    return Findings(judged, incidents, transaction.tally)

"""The store's form in memory, for one model with one plan. It grows with windows and later labels."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from detectors.budgeted import State
from stream.alerts.alert_set import AlertSet
from stream.alerts.incidents import Incident
from stream.errors import ConfigError
from stream.events.identity import Hashes
from stream.events.tally import Tally
from stream.labels.arrived import Labels
from stream.labels.join import LabelGroup
from stream.moments import END_OF_TIME_MS
from stream.pipeline.fold import Fold
from stream.pipeline.training import Trained
from stream.pipeline.transaction import JUDGES, SAMPLES, STAGES_JUDGED, Judge, WindowRecord
from stream.plan.plan import Plan
from stream.plan.tumbling import Window
from stream.windows.decision_rows import DecisionRows
from stream.windows.life import Stage, WindowLife

MAX_WINDOWS = 1_000_000
_MOST_CELLS = 500_000_000  # 4 GB of summaries
PLAN_ID = 1


class MemoryWindows:
    """It hands out its own records, so there is nothing to update."""

    def __init__(self) -> None:
        self._records: dict[int, WindowRecord] = {}
        self._starts_ms: list[int] = []

    def oldest(self, stage: Stage, most: int | None = None) -> list[WindowRecord]:
        return list(islice((record for record in self._in_order() if record.stage is stage), most))

    def newest(self, stages: Sequence[Stage]) -> WindowRecord | None:
        return next((record for record in reversed(self._in_order()) if record.stage in stages), None)

    def read(self, wanted: Sequence[Window]) -> list[WindowRecord]:
        return [self._records[start_ms] for start_ms, _ in sorted(wanted) if start_ms in self._records]

    def between(self, from_ms: int, to_ms: int) -> list[WindowRecord]:
        first, end = (bisect_left(self._sorted(), time_ms) for time_ms in (from_ms, to_ms))
        return [self._records[start_ms] for start_ms in self._starts_ms[first:end]]

    def lives(self, from_ms: int, most: int | None) -> list[WindowRecord]:
        first = bisect_left(self._sorted(), from_ms)
        return [self._records[start_ms] for start_ms in self._starts_ms[first : most and first + most]]

    def mark_ripe(self, ended_by_ms: int, now_ms: int) -> None:
        for record in self.oldest(Stage.AWAITING_LABELS):
            if record.window.end_ms <= ended_by_ms:
                record.ripe_at_ms = record.ripe_at_ms or now_ms

    def drop_samples(self, judge: Judge, from_ms: int, to_ms: int) -> None:
        for record in self.between(from_ms, to_ms):
            if record.stage in STAGES_JUDGED[judge]:
                setattr(record, SAMPLES[judge], None)

    def has_room(self) -> bool:
        return True

    def insert(self, records: Sequence[WindowRecord]) -> None:
        for record in records:
            if (count := len(self._records)) >= min(MAX_WINDOWS, _MOST_CELLS // len(record.summary)):
                raise ConfigError(f"window: the events span over {count:,} windows. Use longer ones.")
            self._records[record.window.start_ms] = record

    def delete(self, records: Sequence[WindowLife]) -> None:
        for record in records:
            del self._records[record.window.start_ms]
        self._starts_ms = [] if records else self._starts_ms

    def update(self, records: Sequence[WindowLife], *attributes: str) -> None:
        pass

    def _sorted(self) -> list[int]:
        if len(self._starts_ms) < len(self._records):
            self._starts_ms = sorted(self._records)
        return self._starts_ms

    def _in_order(self) -> list[WindowRecord]:
        return self.between(-END_OF_TIME_MS, END_OF_TIME_MS)


class MemoryPending:
    """A window's decisions are one chunk, and all labels are one group."""

    def __init__(self) -> None:
        self._decisions: dict[int, tuple[DecisionRows, bool]] = {}
        self._labels: list[tuple[Labels, bool]] = []

    def add_decisions(self, start_ms: int, decisions: DecisionRows, is_fresh: bool = True) -> None:
        earlier = self.take_decisions(start_ms)
        whole = DecisionRows.gather(earlier, decisions) if is_fresh else decisions
        self._decisions[start_ms] = whole, is_fresh

    def fresh_windows(self, most: int | None) -> list[int]:
        return sorted(start_ms for start_ms, (_, is_fresh) in self._decisions.items() if is_fresh)[:most]

    def settle(self, start_ms: int) -> DecisionRows:
        self._decisions[start_ms] = self._decisions[start_ms][0], False
        return self._decisions[start_ms][0]

    def windows_holding(self, ids: Hashes) -> dict[int, Hashes]:
        return {start_ms: self.ids(start_ms) for start_ms in sorted(self._decisions)}

    def ids(self, start_ms: int) -> Hashes:
        return self._decisions[start_ms][0].ids

    def take_decisions(self, start_ms: int) -> DecisionRows | None:
        return self._decisions.pop(start_ms, (None, False))[0]

    def drop_decisions(self, start_ms: int) -> None:
        self.take_decisions(start_ms)

    def add_labels(self, chunk: Labels, is_fresh: bool = True, chunk_id: int | None = None) -> None:
        self._labels += [(chunk, is_fresh)] if len(chunk) else []

    def label_groups(self) -> Iterator[LabelGroup]:
        if self._labels:
            oldest_ms = min(int(chunk.times_ms.min()) for chunk, _ in self._labels)
            yield LabelGroup([0], any(is_fresh for _, is_fresh in self._labels), oldest_ms)

    def take_labels(self, chunk_ids: Sequence[int]) -> Labels:
        taken, self._labels = self._labels, []
        return Labels.stack([chunk for chunk, _ in taken])

    def unmatched(self) -> int:
        return sum(len(chunk) for chunk, is_fresh in self._labels if not is_fresh)


class MemoryCheckpoints:
    """States are never changed in place, so it keeps no copies."""

    def __init__(self) -> None:
        self._states: defaultdict[str, dict[int, State]] = defaultdict(dict)

    def starts(self, owner: str) -> list[int]:
        return sorted(self._states[owner])

    def load(self, owner: str, start_ms: int) -> State:
        return self._states[owner][start_ms]

    def save(self, owner: str, start_ms: int, state: State) -> None:
        self._states[owner][start_ms] = state

    def keep_only(self, owner: str, starts_ms: Collection[int]) -> None:
        self._states[owner] = {start_ms: self._states[owner][start_ms] for start_ms in starts_ms}


class MemoryTransaction:
    """A `ModelTransaction` that never ends."""

    def __init__(self, trained: Trained) -> None:
        self.windows = MemoryWindows()
        self.pending = MemoryPending()
        self.checkpoints = MemoryCheckpoints()
        self.tally = Tally()
        self.folds = {judge: Fold() for judge in JUDGES}
        self.watermark_ms: int | None = None
        self.deleted_to_ms: int | None = None
        self.windows_at_once: int | None = None
        self._alert_set = trained.alert_set
        self._states = {"decision_state": trained.decision_state, "label_state": trained.label_state}
        self._incidents: list[Incident] = []

    def alert_set(self, plan_id: int) -> AlertSet:
        return self._alert_set

    def revise_plan(self, plan_id: int, plan: Plan) -> None:
        self._alert_set = AlertSet(plan)

    def state(self, plan_id: int, judge: Judge) -> State:
        return dict(self._states[judge])

    def save_state(self, plan_id: int, judge: Judge, state: State) -> None:
        self._states[judge] = state

    def incidents(self, only_open: bool = False) -> list[Incident]:
        return [incident for incident in self._incidents if incident.cleared_ms is None or not only_open]

    def incidents_to_group(self) -> list[Incident]:
        return self.incidents()

    def save_incidents(self, changed: Iterable[Incident]) -> None:
        for incident in changed:
            if incident.id is None:
                self._incidents.append(incident)
                incident.id = len(self._incidents)
            self._incidents[incident.id - 1] = incident

"""An alert is an incident with a history. Its times are event times, so a replay gives the same ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from stream.metrics.catalogue import sentence_for
from stream.metrics.keys import Key, Kind
from stream.moments import END_OF_TIME_MS
from stream.plan.fields.base import Figures


@dataclass(frozen=True)
class Blame:
    """What the windows from an incident's start until it was raised say of its cause."""

    feature: str = ""
    """The incident's own or, for any other, the one that moved the score most."""
    score_impact: float = 0
    """That feature's."""
    confined_to: str | None = None
    is_explained: bool | None = None
    """Whether the inputs account for a move of outputs or performance. None if that cannot be told."""
    is_by_inputs: bool = True
    """False if no feature differs by more than chance, or the cut-off has moved."""
    is_recoding: bool = False
    """Whether new categories have taken the place of the known ones."""
    is_outlasted: bool = False
    """Set later, on a fault that ended while the drift beside it went on: it was not that drift's cause."""


@dataclass
class Incident:
    """One metric's alert, from when it began until it cleared."""

    key: Key
    kind: Kind
    direction: str
    figures: Figures
    began_ms: int
    """The start of the first window that shows the change."""
    raised_ms: int
    """The end of the window that raised the alert."""
    is_provisional: bool
    """Whether cycles were still being learnt when it was raised."""
    cleared_ms: int | None = None
    id: int | None = None
    note: str = ""
    """Why the change was accepted, if it was."""
    is_withdrawn: bool = False
    """Judged again, its windows no longer raise it. It then counts as cleared when it was raised."""
    first_figures: Figures | None = None
    """Those that it was raised with, if late events have changed them since."""
    blame: Blame = field(default_factory=Blame)
    change_id: int | None = None
    """The change that it is a part of, which has the id of its first incident."""

    @property
    def what(self) -> str:
        """What moved, in plain words."""
        return sentence_for(self.key, self.figures)

    @property
    def first_what(self) -> str:
        """Its first words, which notifications keep: new ones would be a new alert to Alertmanager."""
        return sentence_for(self.key, self.first_figures or self.figures)

    @property
    def is_breach(self) -> bool:
        """Whether a figure is past a limit that a policy sets, as an impact ratio's is."""
        return self.kind == "limit" or self.key.metric == "impact_ratio"

    def outlasts(self, time_ms: int) -> bool:
        """Whether it had not cleared by then."""
        return self.cleared_ms is None or self.cleared_ms > time_ms

    def withdraw(self) -> None:
        """Takes it back."""
        self.is_withdrawn, self.cleared_ms = True, self.raised_ms

    def overlaps(self, other: Incident) -> bool:
        """Whether both are of one metric, and share some of their time."""
        ends_ms = (END_OF_TIME_MS if own.cleared_ms is None else own.cleared_ms for own in (self, other))
        return self.key == other.key and max(self.began_ms, other.began_ms) < min(ends_ms)


def reconciled(stored: Sequence[Incident], found: Sequence[Incident]) -> list[Incident]:
    """What a new judging found, under the stored incidents' ids. Those that it lacks are withdrawn."""
    left = {incident.id: incident for incident in stored}
    pairs = [(incident, left.pop(incident.id)) for incident in found if incident.id in left]
    # The newest first, so that an open incident is the one that keeps its id.
    for incident in reversed([incident for incident in found if incident.id is None]):
        same = [earlier for earlier in left.values() if earlier.overlaps(incident)]
        if same:
            earlier = max(same, key=lambda earlier: (not earlier.is_withdrawn, earlier.raised_ms))
            pairs.append((incident, left.pop(earlier.id)))
    for incident, earlier in pairs:
        incident.change_id = earlier.change_id
        incident.id, first = earlier.id, earlier.first_figures or earlier.figures
        incident.first_figures = None if first == incident.figures else first
    for incident in left.values():
        incident.withdraw()
    return [*found, *left.values()]


class IncidentLog:
    """One model's incidents: those that were open, and all that happens to them and after them."""

    def __init__(self, earlier: Iterable[Incident] = ()) -> None:
        self.all = list(earlier)
        self.open = {incident.key: incident for incident in self.all if incident.cleared_ms is None}

    def add(self, incident: Incident) -> None:
        """Opens a new incident under its key."""
        self.all.append(incident)
        self.open[incident.key] = incident

    def clear(self, key: Key, time_ms: int) -> None:
        """Closes the key's open incident, if it has one, and never before it was raised."""
        if incident := self.open.pop(key, None):
            incident.cleared_ms = max(time_ms, incident.raised_ms)

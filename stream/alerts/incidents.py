"""An alert is an incident with a history. Its times are event times, so a replay gives the same ones."""

from collections.abc import Iterable
from dataclasses import dataclass

from stream.metrics.catalogue import sentence_for
from stream.metrics.keys import Key, Kind
from stream.plan.fields.base import Figures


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

    @property
    def what(self) -> str:
        """What moved, in plain words."""
        return sentence_for(self.key, self.figures)


class IncidentLog:
    """One model's incidents: those that were open, and all that happens to them and after them."""

    def __init__(self, still_open: Iterable[Incident] = ()) -> None:
        self.all = list(still_open)
        self.open = {incident.key: incident for incident in self.all}

    def add(self, incident: Incident) -> None:
        """Opens a new incident under its key."""
        self.all.append(incident)
        self.open[incident.key] = incident

    def clear(self, key: Key, time_ms: int) -> None:
        """Closes the key's open incident, if it has one, and never before it was raised."""
        if incident := self.open.pop(key, None):
            incident.cleared_ms = max(time_ms, incident.raised_ms)

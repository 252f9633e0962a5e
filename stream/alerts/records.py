"""Changes and incidents as other programs get them: in tables, from the API and on the published topic."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict

from stream.alerts.changes import Change
from stream.alerts.incidents import Incident
from stream.config.parts import Cause, Severity
from stream.config.root import SEGMENT_MARK
from stream.metrics.keys import Kind
from stream.moments import moment


class Record(BaseModel):
    """Something of one model."""

    model_config = ConfigDict(use_attribute_docstrings=True)
    model: str
    segment: str
    """As `FIELD=VALUE`, or empty for the whole model."""


def named(name: str) -> dict[str, str]:
    """A stored model's name as its model and its segment."""
    return dict(zip(("model", "segment"), name.partition(SEGMENT_MARK)[::2], strict=True))


class _Timed(Record):
    id: int
    what: str
    """In plain words, which may change between versions."""
    began: datetime
    raised: datetime
    cleared: datetime | None
    """Null while it is open. All three are event times."""
    withdrawn: bool
    """Whether late events have shown it to be false."""

    @classmethod
    def _of(cls, name: str, source: Change | Incident, **own: object) -> Self:
        times = {"began": source.began_ms, "raised": source.raised_ms, "cleared": source.cleared_ms}
        shared = {"id": source.id, "what": source.what, "withdrawn": source.is_withdrawn}
        moments = {key: None if time_ms is None else moment(time_ms) for key, time_ms in times.items()}
        return cls.model_validate(named(name) | shared | moments | own)


class ChangeRecord(_Timed):
    """One thing that happened to a model."""

    severity: Severity
    cause: Cause
    field: str
    """The one to look at first; it may be empty."""
    incidents: list[int]

    @classmethod
    def of(cls, name: str, change: Change) -> Self:
        ids = [incident.id for incident in change.incidents]
        return cls._of(
            name, change, severity=change.severity, cause=change.cause, field=change.field, incidents=ids
        )


class IncidentRecord(_Timed):
    """One metric's alert."""

    change: int
    kind: Kind
    metric: str
    field: str
    group: str
    direction: str
    provisional: bool
    note: str
    """Why it was accepted, if it was."""

    @classmethod
    def of(cls, name: str, incident: Incident) -> Self:
        return cls._of(
            name,
            incident,
            change=incident.change_id,
            kind=incident.kind,
            **incident.key._asdict(),
            direction=incident.direction,
            provisional=incident.is_provisional,
            note=incident.note,
        )

"""Changes with their incidents, each with the view of the page that shows its evidence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stream.alerts.changes import CAUSES, Change
from stream.alerts.incidents import Incident
from stream.metrics.catalogue import METRICS, subject_of
from stream.outputs.page.outline import key_of, moment_name
from stream.outputs.page.periods import Json
from stream.outputs.text import WITHDRAWN
from stream.plan.plan import Plan
from stream.plan.tumbling import Window

_CELLS_AN_INCIDENT = 12
_FEWEST_CHANGES = 20
_FEWEST_INCIDENTS = 5


class Listed(NamedTuple):
    """A change, with those of its incidents that the page has room for."""

    change: Change
    incidents: Sequence[Incident]


def listed(changes: Sequence[Change], cells: int) -> list[Listed]:
    """The most pressing, as many as there is room for."""
    room = cells // _CELLS_AN_INCIDENT
    kept = changes[: max(room // _FEWEST_INCIDENTS, _FEWEST_CHANGES)]
    return [
        Listed(change, _most_telling(change)[: max(room // len(kept), _FEWEST_INCIDENTS)]) for change in kept
    ]


def _most_telling(change: Change) -> list[Incident]:
    return sorted(change.incidents, key=lambda own: (own is not change.lead, own.cleared_ms is not None))


def periods_of(changes: Sequence[Listed]) -> Iterator[Window]:
    """The changes' own, and then their incidents'."""
    yield from (_until_raised(change.lead) for change, _ in changes)
    yield from (_until_raised(incident) for _, incidents in changes for incident in incidents)


def described(plan: Plan, change: Change, incidents: Sequence[Incident]) -> Json:
    """Ready to draw."""
    is_open = change.cleared_ms is None
    return {
        **_times(plan, change),
        "severity": change.severity,
        "cause": CAUSES[change.cause],
        "what": change.what.removesuffix(change.harm).strip(),
        "harm": change.harm,
        "nextStep": change.next_step if is_open and change.severity != "info" else None,
        "view": _view(plan, change.lead),
        "incidents": [_incident(plan, incident) for incident in incidents],
        "incidentCount": len(change.incidents),
    }


def _incident(plan: Plan, incident: Incident) -> Json:
    remarks = {
        f"accepted: {incident.note}": incident.note,
        WITHDRAWN: incident.is_withdrawn,
        "raised in the first weeks, before daily and weekly cycles were known": incident.is_provisional,
    }
    return {
        **_times(plan, incident),
        "kind": incident.kind,
        "what": incident.what,
        "remarks": [remark for remark, applies in remarks.items() if applies],
        "view": _view(plan, incident),
    }


def _times(plan: Plan, own: Change | Incident) -> Json:
    end = "still open" if own.cleared_ms is None else f"cleared {moment_name(plan, own.cleared_ms, True)}"
    return {
        "id": own.id,
        "began": int(own.began_ms),
        "raised": int(own.raised_ms),
        "cleared": own.cleared_ms and int(own.cleared_ms),
        "when": f"Began {moment_name(plan, own.began_ms)}, raised {moment_name(plan, own.raised_ms, True)}, "
        + ("withdrawn" if own.is_withdrawn else end),
    }


def _view(plan: Plan, incident: Incident) -> dict[str, str]:
    """It shows the figures that the incident's sentence quotes."""
    return _subject(plan, incident) | {"period": key_of(_until_raised(incident))}


def _until_raised(incident: Incident) -> Window:
    """The period that its words are about."""
    return Window(incident.began_ms, incident.raised_ms)


def _subject(plan: Plan, incident: Incident) -> dict[str, str]:
    key = incident.key
    if incident.kind == "limit":
        return {"section": "limits"}
    if incident.kind == "concept":
        return {"section": "concept", "axis": next(iter(incident.figures.get("along", ())), "")}
    if incident.kind == "fairness":
        return {"section": "fairness", "attribute": key.field, "gap": key.metric}
    if incident.kind == "performance" and key.metric in METRICS:
        return {"section": "performance", "metric": key.metric}
    if key.metric == "psi" and key.field in plan.by_name:
        return {"section": "fields", "field": key.field}
    return {"section": "watches", "watch": subject_of(key), "field": key.field}

"""Putting each new incident into a change. It stays there, so a change keeps its id as it grows.

An incident joins a change that began when it did. Failing that, an effect joins an open change that accounts
for it, and an alert on a field joins the change that has that field. Any other starts a change.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from stream.alerts.changes import PRECEDENCE, cause_of, causes_among, follows_labels, is_effect
from stream.alerts.incidents import Incident
from stream.config.values import DAY_MS

_SLACK_WINDOWS = 2
# After a fault is mended, the alerts that it brought take up to this long to clear.
_OUTLASTS_WINDOWS = 21
_OUTLASTS_MS = 3 * DAY_MS
_SLACK_PER_DELAY = 1  # the longer a sum took to fire, the less surely it dates the change


def group(incidents: Sequence[Incident], window_ms: int) -> list[Incident]:
    """Gives a `change_id` to those of a model's incidents that have none, and returns them."""
    changes: dict[int | None, list[Incident]] = defaultdict(list)
    for incident in incidents:
        if not incident.is_withdrawn:
            changes[incident.change_id].append(incident)
    changes.pop(None, None)
    new = [incident for incident in incidents if incident.change_id is None]
    new.sort(key=lambda own: (own.raised_ms, is_effect(own), PRECEDENCE.index(cause_of(own)), own.began_ms))
    for incident in new:
        # Only what was known by then counts, so that a replay groups as the service did.
        known = (
            [own for own in members if own.raised_ms <= incident.raised_ms] for members in changes.values()
        )
        lasting = [members for members in known if _any_open(members, incident.began_ms - 1)]
        home = _home(incident, lasting, window_ms)
        incident.change_id = home[0].change_id if home else incident.id
        changes[incident.change_id].append(incident)
    return new


def outlasted_faults(incidents: Sequence[Incident], judged_to_ms: int, window_ms: int) -> list[Incident]:
    """Marked copies of the faults that drift in their own change has outlasted."""
    drifting_to_ms: dict[int | None, int] = {}
    for own in incidents:
        if own.kind == "data":
            end_ms = own.cleared_ms or judged_to_ms
            drifting_to_ms[own.change_id] = max(end_ms, drifting_to_ms.get(own.change_id, end_ms))
    return [
        replace(own, blame=replace(own.blame, is_outlasted=True))
        for own in incidents
        if cause_of(own) == "pipeline" and not own.blame.is_outlasted and own.cleared_ms is not None
        if drifting_to_ms.get(own.change_id, own.cleared_ms) - own.cleared_ms
        > max(_OUTLASTS_WINDOWS * window_ms, _OUTLASTS_MS)
    ]


def _home(incident: Incident, changes: list[list[Incident]], window_ms: int) -> list[Incident] | None:
    """Of several that would do, the newest."""
    changes = sorted(changes, key=lambda members: -min(own.raised_ms for own in members))
    if incident.kind == "concept":  # broken events are no evidence of it, so no fault accounts for it
        changes = [members for members in changes if "pipeline" not in map(cause_of, members)]
    still_open = [members for members in changes if _any_open(members, incident.raised_ms - 1)]
    is_unexplained = incident.kind == "performance" and incident.blame.is_explained is False
    homes = [members for members in still_open if is_unexplained and _has_open_concept(members, incident)]
    homes += [members for members in still_open if _began_together(incident, members, window_ms)]
    homes += [members for members in still_open if _has_its_field(members, incident)]
    homes += [members for members in still_open if _could_bring_about(members, incident)]
    # A brief alert may come before the lasting one of the same cause.
    homes += [members for members in changes if _began_together(incident, members, window_ms)]
    return next(iter(homes), None)


def _began_together(incident: Incident, members: list[Incident], window_ms: int) -> bool:
    """An onset lies between when a sum began and when it fired."""
    first = min(members, key=lambda own: own.raised_ms)
    delay_ms = max(own.raised_ms - own.began_ms for own in (incident, first))
    slack_ms = max(_SLACK_WINDOWS * window_ms, _SLACK_PER_DELAY * (delay_ms - window_ms))
    return incident.began_ms <= first.raised_ms + slack_ms


def _open_causes(members: list[Incident], incident: Incident) -> list[Incident]:
    return [own for own in causes_among(members) if own.outlasts(incident.raised_ms - 1)]


def _has_its_field(members: list[Incident], incident: Incident) -> bool:
    causes, field = _open_causes(members, incident), incident.key.field
    if cause_of(incident) == "pipeline":  # a new fault of a field that had only drifted is news
        return any(own.key.field == field != "" and cause_of(own) == "pipeline" for own in causes)
    if is_effect(incident):
        return any(own.blame.feature == incident.blame.feature != "" for own in causes)
    return any(own.key.field == field != "" for own in causes)


def _could_bring_about(members: list[Incident], incident: Incident) -> bool:
    kinds, blame = {cause_of(own) for own in _open_causes(members, incident)}, incident.blame
    is_by_model = cause_of(incident) == "model" and blame.is_explained is not None
    if cause_of(incident) == "pipeline" or is_by_model:
        return is_by_model and bool(kinds & {"model", "pipeline"})
    if kinds and any(own.key == incident.key for own in members):
        return True
    if incident.kind == "performance":
        return bool(kinds & ({"inputs", "model", "pipeline"} if blame.is_explained else {"concept", "model"}))
    return (
        "concept" in kinds if follows_labels(incident) else incident.kind == "prediction" and "model" in kinds
    )


def _has_open_concept(members: list[Incident], incident: Incident) -> bool:
    return any(own.kind == "concept" and own.outlasts(incident.raised_ms - 1) for own in members)


def _any_open(incidents: Iterable[Incident], after_ms: int) -> bool:
    return any(own.outlasts(after_ms) for own in incidents)

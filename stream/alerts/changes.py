"""A change is one thing that happened, with the incidents that it explains. People are told of changes.

All but its members is worked out from them. Its severity goes by all that it has held, so incidents that
clear one after another send no news.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from stream.alerts.incidents import Blame, Incident
from stream.config.parts import Cause, Severity
from stream.moments import END_OF_TIME_MS
from stream.wording import counted, number

CAUSES: dict[Cause, str] = {
    "pipeline": "The feed is broken",
    "model": "Scores or decisions moved, and the inputs do not explain it",
    "concept": "The same inputs lead to other outcomes",
    "inputs": "Features moved",
    "fairness": "A gap between groups changed, and nothing else explains it",
    "limit": "A figure is past its limit, and nothing else explains it",
}
NEXT_STEPS: dict[Cause, str] = {
    "pipeline": "Mend the feed, and do not retrain on these events.",
    "concept": "Retrain on labels from since the change.",
    "model": "Look for a new model version, a new cut-off, or an input that is not monitored.",
    "inputs": "Ask the feature's owner what changed. If it is real, accept it or retrain on the new mix.",
    "fairness": "Tell the model's owner and whoever answers for fair treatment.",
    "limit": "Do as the policy behind the limit says.",
}
News = Literal["raised", "updated", "cleared", "withdrawn"]
NEW_VALUES = ("unseen_rate", "new_value_rate")
"""A new product or a new price raises these too, so by themselves they are drift, and no fault."""
PRECEDENCE = list(CAUSES)
"""Where a change has signs of several causes, the first of these is named."""
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The worst first."""


@dataclass(frozen=True)
class Change:
    """Its times are event times, as its incidents' are."""

    id: int
    severity: Severity
    cause: Cause
    field: str
    what: str
    began_ms: int
    raised_ms: int
    cleared_ms: int | None
    is_withdrawn: bool
    incidents: Sequence[Incident]
    lead: Incident
    """The incident that shows its cause."""
    harm: str
    """The last sentence of `what`, if that is about harm."""

    @property
    def next_step(self) -> str:
        """For one that is open."""
        if any(own.cleared_ms is None and cause_of(own) == self.cause for own in self.incidents):
            return NEXT_STEPS[self.cause]
        return "Its first cause has cleared. Look at the incidents that are still open."


def changes_of(incidents: Iterable[Incident], severities: Mapping[Cause, Severity] = {}) -> list[Change]:
    """Those that matter most come first: the open ones, then by severity, cause and age."""
    members: dict[int, list[Incident]] = defaultdict(list)
    for incident in incidents:
        members[incident.change_id or incident.id or 0].append(incident)
    found = [_change(change_id, own, severities) for change_id, own in members.items()]
    return sorted((_handed_over(change, found) for change in found), key=urgency)


def news_of(before: Change | None, now: Change) -> list[News]:
    """What those who knew it as `before` are to be told. A change that only grows is no news."""
    was_open, is_open = before is not None and before.cleared_ms is None, now.cleared_ms is None
    if now.is_withdrawn:
        return ["withdrawn"] if before and not before.is_withdrawn else []
    if not before or (is_open and not was_open):
        return ["raised"] if is_open else ["raised", "cleared"]
    if was_open and not is_open:
        return ["cleared"]
    return ["updated"] if (before.severity, before.cause) != (now.severity, now.cause) else []


def urgency(change: Change) -> tuple[bool, int, int, int]:
    """A key that sorts the most pressing first."""
    return (
        change.cleared_ms is not None,
        SEVERITIES.index(change.severity),
        PRECEDENCE.index(change.cause),
        -change.raised_ms,
    )


def is_effect(incident: Incident) -> bool:
    """Whether something else may be what brought it about."""
    return incident.kind not in ("data", "quality", "concept")


def follows_labels(incident: Incident) -> bool:
    """Whether it is an effect that concept drift could have."""
    if incident.kind == "fairness":
        return incident.key.metric not in ("parity_gap", "impact_ratio")
    return incident.kind == "performance" and not incident.key.metric.startswith("estimated_")


def cause_of(incident: Incident) -> Cause:
    """What it would be put down to, were it alone."""
    blame = incident.blame
    match incident.kind:
        case "quality" if incident.key.metric not in NEW_VALUES or blame.is_recoding:
            return "pipeline"
        case "quality" | "data":
            return "inputs"
        case "prediction":
            return "inputs" if blame.is_explained else "model"
        case "performance":
            return "concept" if not blame.is_explained else "inputs" if blame.is_by_inputs else "model"
    return incident.kind


def causes_among(incidents: Sequence[Incident]) -> Sequence[Incident]:
    """Those that are no mere effects of the others."""
    causes = [own for own in incidents if not is_effect(own) and not own.blame.is_outlasted]
    if not causes:
        outputs = [own for own in incidents if own.kind == "prediction"]
        explained = [own for own in outputs if own.blame.is_explained]
        return explained or outputs or [own for own in incidents if own.kind == "performance"] or incidents
    if any(own.key.metric == "joint_drift" for own in causes):  # the surrogate sees one feature at a time
        return causes
    # A new concept cannot move the outputs, but a new model can look like one.
    inputs_hold = all(own.kind == "concept" for own in causes)
    unexplained = (False, None) if inputs_hold else (False,)
    return causes + [
        own for own in incidents if own.kind == "prediction" and own.blame.is_explained in unexplained
    ]


def _change(change_id: int, members: list[Incident], severities: Mapping[Cause, Severity]) -> Change:
    members = sorted(members, key=lambda own: (own.raised_ms, own.id))
    standing = [own for own in members if not own.is_withdrawn] or members
    causes = causes_among(standing)
    cause = min(map(cause_of, causes), key=PRECEDENCE.index)
    of_cause = [own for own in causes if cause_of(own) == cause]
    lead = max(of_cause, key=lambda own: abs(own.blame.score_impact) * (cause == "inputs"))
    blame = lead.blame
    if cause == "inputs":  # the feature that moved the score most may have no alert of its own yet
        # Alerts on labels come too late for the rows that tell features apart, so their guess is rougher.
        blames = [own.blame for own in standing if not (follows_labels(own) or own.blame.is_outlasted)]
        blame = max(blames or [own.blame for own in standing], key=lambda own: abs(own.score_impact))
        blame = lead.blame if blame.feature == lead.blame.feature or not blame.score_impact else blame
    severity: Severity = "critical"
    if cause in ("inputs", "model") and not any(map(_is_harm, standing)):
        severity = "warning" if any(own.kind == "prediction" for own in standing) else "info"
    severity = severities.get(cause, severity)
    if any(own.is_breach for own in standing) and cause not in ("limit", "fairness"):
        severity = min(severity, severities.get("limit", "critical"), key=SEVERITIES.index)  # a policy holds
    field = {"inputs": blame.feature, "model": "", "concept": next(iter(lead.figures.get("along", ())), "")}
    # One noisy window can breach a limit at any time, so that does not date another cause.
    dating = [own for own in standing if own.kind != "limit"] or standing
    began_ms = min(dating, key=lambda own: (own.raised_ms, -own.began_ms)).began_ms
    since = [
        own for own in standing if own.kind != "limit" or (cause != "limit" and own.raised_ms > began_ms)
    ]
    harm = _harm(since, cause, lead)
    return Change(
        change_id,
        severity,
        cause,
        field.get(cause, lead.key.field),
        " ".join(filter(None, (*_sentences(standing, cause, lead, blame), harm))),
        began_ms,
        dating[0].raised_ms,
        _as_time(_end_ms(standing)),
        standing[0].is_withdrawn,
        members,
        lead,
        harm,
    )


def _sentences(incidents: Sequence[Incident], cause: Cause, lead: Incident, blame: Blame) -> Iterator[str]:
    """What happened, and which feature did it."""
    confined_to = None if is_effect(lead) else lead.blame.confined_to
    yield f"{lead.what}, mostly where {confined_to}." if confined_to else f"{lead.what}."
    if others := {own.key.field for own in incidents if not is_effect(own)} - {lead.key.field, ""}:
        yield f"{counted(len(others), 'more field')} moved with it."
    if cause == "inputs" and blame.score_impact and any(map(is_effect, incidents)):
        impact = f"{'+' * (blame.score_impact > 0)}{number(blame.score_impact, 2)}"
        yield f"The score impact of {blame.feature} is {impact}."


def _harm(incidents: Sequence[Incident], cause: Cause, lead: Incident) -> str:
    harms = sorted(
        filter(_is_harm, incidents),
        key=lambda own: (own.kind == "limit", own.key.metric.startswith("estimated_")),
    )
    if harm := next((own for own in harms if own is not lead), None):
        return f"Harm: {harm.what}."
    return "No harm has been found." * (not harms and cause in ("inputs", "model"))


def _is_harm(incident: Incident) -> bool:
    """A label rate that moves is none, nor is a gap that closes."""
    if incident.kind == "fairness" and incident.key.metric != "impact_ratio":
        before, now = (incident.figures.get(name) for name in ("before", "now"))
        return before is None or now is None or abs(now) > abs(before)
    return incident.kind in ("performance", "fairness", "limit") and incident.key.metric != "label_rate"


def _handed_over(change: Change, changes: Sequence[Change]) -> Change:
    """Once its cause is over, its alerts on labels belong to later concept drift that outlasts them."""
    standing = [own for own in change.incidents if not own.is_withdrawn]
    if not standing:
        return change
    over_ms = _end_ms([*causes_among(standing), *(own for own in standing if not follows_labels(own))])
    if over_ms >= (end_ms := _end_ms(standing)):
        return change
    takeovers_ms = [
        max(later.raised_ms, over_ms)
        for later in changes
        if (later.cause, later.severity) == ("concept", "critical")
        and later.raised_ms > change.raised_ms
        and (later.cleared_ms or END_OF_TIME_MS) >= end_ms
    ]
    return replace(change, cleared_ms=_as_time(min([end_ms, *takeovers_ms])))


def _end_ms(incidents: Iterable[Incident]) -> int:
    return max(END_OF_TIME_MS if own.cleared_ms is None else own.cleared_ms for own in incidents)


def _as_time(end_ms: int) -> int | None:
    return None if end_ms == END_OF_TIME_MS else end_ms

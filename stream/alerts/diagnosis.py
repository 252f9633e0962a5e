"""Which kind of drift it is. The two kinds need different fixes."""

from collections.abc import Iterable, Sequence
from itertools import compress
from math import nan
from typing import Literal, NamedTuple

from stream.alerts.changes import NEW_VALUES, NEXT_STEPS
from stream.alerts.concept_check import TOO_FEW_LABELS
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.status import Snapshot, labels_are_overdue
from stream.alerts.verdict import Verdict
from stream.metrics.catalogue import subject_of
from stream.metrics.concept_shift import CONCEPT, concept_is_measurable, directional_shift, label_change
from stream.metrics.families.estimates import split_change
from stream.metrics.families.feed import VOLUME
from stream.metrics.keys import Key
from stream.plan.plan import Plan
from stream.wording import counted, listing, number, points

State = Literal[
    "no_drift", "data_drift", "concept_drift", "both", "awaiting_labels", "pipeline_fault", "undecided"
]
DIAGNOSES: dict[State, tuple[str, str]] = {
    "no_drift": ("No drift", "Nothing needs doing."),
    "data_drift": (
        "Data drift",
        "Check upstream for a fault; if the change is real, reweight or retrain on the new mix.",
    ),
    "concept_drift": ("Concept drift", "Old labels now mislead: retrain on labels from since the change."),
    "both": (
        "Data drift and concept drift",
        "Check upstream for a fault, and retrain on labels from since the change: old ones now mislead.",
    ),
    "awaiting_labels": (
        "Awaiting labels",
        "Check upstream for a fault, and wait for labels before retraining.",
    ),
    "pipeline_fault": ("Pipeline fault", "Mend the feed first, and do not retrain on these events."),
    "undecided": (
        "Undecided",
        "Keep watching. If a figure must stay within a bound, give it one in the config's limits.",
    ),
}
_LISTED_FIELDS = 4
_UNSEEN = "unseen_rate"
_LISTED_FAULTS = 2
_NEARLY_ALERTING = 0.75  # of a threshold
_OPEN_ALERTS = "Follow up the open alerts, which are not about drift."


class Diagnosis(NamedTuple):
    """The kind of drift, with the evidence and the next step as sentences."""

    state: State
    evidence: str
    next_step: str

    def __str__(self) -> str:
        return f"{DIAGNOSES[self.state][0]}. {self.evidence} {self.next_step}"


def diagnose(
    plan: Plan, still_open: Sequence[Incident], newest: JudgedWindows | None, mature: JudgedWindows | None
) -> Diagnosis:
    """`newest` ends with the newest judged window, and `mature` with the newest judged on its labels."""
    verdict = newest.verdicts[-1] if newest else Verdict.unmeasured(())
    concept = next((incident for incident in still_open if incident.kind == "concept"), None)
    faults = [incident for incident in still_open if _is_fault(incident, verdict, concept)]
    moved = [own for own in still_open if own.kind in ("data", "prediction") or own.key.metric in NEW_VALUES]
    moved = [incident for incident in moved if incident not in faults and not incident.key.is_limit]
    if faults:
        also = f" There are also alerts on {_fields(moved)}, which the fault may explain." if moved else ""
        more = f" (and {counted(len(faults) - _LISTED_FAULTS, 'more alert')})" * (
            len(faults) > _LISTED_FAULTS
        )
        what = "; ".join(incident.what for incident in faults[:_LISTED_FAULTS])
        return Diagnosis(
            "pipeline_fault", f"The feed has changed: {what}{more}.{also}", DIAGNOSES["pipeline_fault"][1]
        )
    only_outputs = bool(plan.config.features) and {incident.kind for incident in moved} == {"prediction"}
    if (
        mature
        and newest
        and labels_are_overdue(plan.config, mature.windows[-1].end_ms, newest.windows[-1].end_ms)
    ):
        mature = None
    state: State
    if concept:
        state = "both" if moved else "concept_drift"
        labels = f"The concept has moved (when first seen, {concept.what}{_concept_now(mature)})."
    elif not plan.labelling:
        state, labels = "data_drift" if moved else "no_drift", "Without labels, concept drift cannot be seen."
    elif not mature or not _has_spoken(mature, moved):
        state, labels = "awaiting_labels", "Too few usable labels have come to say whether the concept holds."
    else:
        state, labels = "data_drift" if moved else "no_drift", "Labels show no change for the same inputs."
        if (on_labels := mature.label_verdicts[-1]) and (on_labels.differs | on_labels.alerting).any():
            labels = "Figures from labels differ too, but no change for the same inputs is confirmed."
    if (
        not moved
        and not concept
        and (doubt := _doubt(verdict, mature.label_verdicts[-1] if mature else None, still_open))
    ):
        return Diagnosis("undecided", doubt, _OPEN_ALERTS if still_open else DIAGNOSES["undecided"][1])
    split = _split(mature) if mature and state not in ("no_drift", "awaiting_labels") else ""
    next_step = DIAGNOSES[state][1]
    if state == "awaiting_labels" and not moved:
        next_step = (
            "Nothing needs doing if labels are still to come. If they have come, check how they are read."
        )
    if only_outputs and not concept:
        next_step = NEXT_STEPS["model"]
    if state == "no_drift" and still_open:
        next_step = _OPEN_ALERTS
    elif unfair := sum(incident.kind == "fairness" for incident in still_open):
        next_step += f" Review the {counted(unfair, 'open fairness alert')} too."
    return Diagnosis(state, f"{_what_moved(moved, only_outputs)} {labels}{split}", next_step)


def diagnosis_of(found: Findings) -> Diagnosis:
    """At the end of its last window."""
    last = found.by_plan[-1]
    return diagnose(last.alert_set.plan, found.still_open, last, found.newest_mature)


def diagnosis_now(snapshot: Snapshot) -> Diagnosis:
    """As of a running model's newest judged window."""
    return diagnose(snapshot.alert_set.plan, snapshot.incidents, snapshot.newest, snapshot.mature)


def _is_fault(incident: Incident, newest: Verdict, concept: Incident | None) -> bool:
    """New categories are drift, unless they have taken the place of the known ones.

    Fewer events are still sound ones, so a fall in volume gives way to concept drift that was found since.
    """
    if incident.key == VOLUME and concept:
        return concept.raised_ms < incident.raised_ms
    if incident.key.metric == _UNSEEN:
        return newest.is_broken and incident.blame.is_recoding
    return incident.kind == "quality" and incident.key.metric not in NEW_VALUES


def _doubt(on_decisions: Verdict, on_labels: Verdict | None, still_open: Sequence[Incident]) -> str:
    """Why silence is no all-clear; empty if it is one."""
    if not on_decisions.has_seen_enough:
        return "Too little has been judged, apart from the reference itself, to say that nothing has changed."
    alerting = {incident.key for incident in still_open}
    keys = [
        key
        for verdict in filter(None, (on_decisions, on_labels))
        for key in compress(verdict.keys, verdict.differs | (verdict.ratios >= _NEARLY_ALERTING))
        if key not in alerting and key != CONCEPT
    ]
    return f"The latest windows differ in {_listed(keys)}, but not yet for long enough to alert." * bool(keys)


def _has_spoken(mature: JudgedWindows, moved: Sequence[Incident]) -> bool:
    verdict = mature.label_verdicts[-1]
    return (
        verdict is not None
        and not mature.verdicts[-1].is_broken
        and verdict.on(CONCEPT).ratios.item() >= 0
        and verdict.concept_evidence != TOO_FEW_LABELS
        and bool(concept_is_measurable(mature.alert_set.plan, mature.summaries)[-1])
        and (not moved or mature.windows[-1].end_ms > min(incident.began_ms for incident in moved))
    )


def _what_moved(moved: Sequence[Incident], only_outputs: bool) -> str:
    inputs, outputs, spoilt = (
        [incident for incident in moved if incident.kind == kind]
        for kind in ("data", "prediction", "quality")
    )
    if inputs:
        also = f", and so have outputs ({_fields(outputs)})" if outputs else ""
        return f"Inputs have moved ({_fields(inputs)}){also}."
    if outputs:
        alone = ", though no monitored feature has" * (only_outputs and not spoilt)
        return f"Outputs have moved ({_fields(outputs)}){alone}."
    if spoilt:
        return f"Inputs have new values ({_listed(Key('psi', own.key.field) for own in spoilt)})."
    return "No alert is open on inputs or outputs."


def _concept_now(mature: JudgedWindows | None) -> str:
    """An incident keeps the words that it was raised with, though the change may since have grown."""
    if not mature:
        return ""
    plan = mature.alert_set.plan
    shift = directional_shift(plan, mature.whole.summaries)[-1]
    return f"; now {label_change(plan.config.task, shift)} on average" if abs(shift) >= 0 else ""


def _fields(moved: Sequence[Incident]) -> str:
    return _listed(incident.key for incident in moved)


def _listed(keys: Iterable[Key]) -> str:
    return listing([subject_of(key) for key in keys], _LISTED_FIELDS)


def _split(mature: JudgedWindows) -> str:
    figures = split_change(mature.alert_set.plan, mature.whole.summaries)
    found = {figure.key.metric: figure.value[-1] for figure in figures}
    for name, subject, spell in (
        ("accuracy", "accuracy", lambda x: f"{points(x)} points"),
        ("mae", "the mean absolute error", number),
    ):
        inputs, concept = (found.get(f"{name}_change_from_{cause}", nan) for cause in ("inputs", "concept"))
        if abs(inputs + concept) >= 0:
            return (
                f" In the latest window with labels, the input mix moved {subject} by {spell(inputs)}"
                f" and all else by {spell(concept)}."
            )
    return ""

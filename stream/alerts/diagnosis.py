"""Which kind of drift it is. The two kinds need different fixes."""

from collections.abc import Sequence
from math import nan
from typing import Literal, NamedTuple

from stream.alerts.concept_check import TOO_FEW_LABELS
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.status import Snapshot, labels_are_overdue
from stream.metrics.catalogue import subject_of
from stream.metrics.concept_shift import CONCEPT, concept_is_measurable, directional_shift, label_change
from stream.metrics.families.estimates import split_change
from stream.plan.plan import Plan
from stream.wording import counted, number, points

State = Literal["no_drift", "data_drift", "concept_drift", "both", "awaiting_labels"]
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
}
_LISTED_FIELDS = 4


class Diagnosis(NamedTuple):
    """The kind of drift, with the evidence and the next step as sentences."""

    state: State
    evidence: str
    next_step: str

    def __str__(self) -> str:
        return f"{DIAGNOSES[self.state][0]}. {self.evidence} {self.next_step}"


def diagnose(
    plan: Plan, still_open: Sequence[Incident], mature: JudgedWindows | None, now_end_ms: int
) -> Diagnosis:
    """`mature` is the newest window that was judged on its labels; the newest of all ends at `now_end_ms`."""
    moved = [incident for incident in still_open if incident.kind in ("data", "prediction")]
    concept = next((incident for incident in still_open if incident.kind == "concept"), None)
    only_outputs = bool(plan.config.features) and {incident.kind for incident in moved} == {"prediction"}
    if mature and labels_are_overdue(plan.config, mature.windows[-1].end_ms, now_end_ms):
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
    split = _split(mature) if mature and state not in ("no_drift", "awaiting_labels") else ""
    next_step = DIAGNOSES["no_drift" if state == "awaiting_labels" and not moved else state][1]
    if only_outputs and not concept:
        next_step = "Look for a new model version, a new cut-off, or an input that is not monitored."
    if state == "no_drift" and still_open:
        next_step = "Follow up the open alerts, which are not about drift."
    elif unfair := sum(incident.kind == "fairness" for incident in still_open):
        next_step += f" Review the {counted(unfair, 'open fairness alert')} too."
    return Diagnosis(state, f"{_what_moved(still_open, only_outputs)} {labels}{split}", next_step)


def diagnosis_of(found: Findings) -> Diagnosis:
    """At the end of its last window."""
    last = found.by_plan[-1]
    return diagnose(last.alert_set.plan, found.still_open, found.newest_mature, last.windows[-1].end_ms)


def diagnosis_now(snapshot: Snapshot) -> Diagnosis:
    """As of a running model's newest judged window."""
    return diagnose(snapshot.alert_set.plan, snapshot.incidents, snapshot.mature, snapshot.judged_to_ms)


def _has_spoken(mature: JudgedWindows, moved: Sequence[Incident]) -> bool:
    verdict = mature.label_verdicts[-1]
    return (
        verdict is not None
        and verdict.on(CONCEPT).ratios.item() >= 0
        and verdict.concept_evidence != TOO_FEW_LABELS
        and bool(concept_is_measurable(mature.alert_set.plan, mature.summaries)[-1])
        and (not moved or mature.windows[-1].end_ms > min(incident.began_ms for incident in moved))
    )


def _what_moved(still_open: Sequence[Incident], only_outputs: bool) -> str:
    inputs, outputs, spoilt = (
        [incident for incident in still_open if incident.kind == kind]
        for kind in ("data", "prediction", "quality")
    )
    if inputs:
        also = f", and so have outputs ({_fields(outputs)})" if outputs else ""
        return f"Inputs have moved ({_fields(inputs)}){also}."
    if outputs:
        alone = ", though no monitored feature has" * (only_outputs and not spoilt)
        return f"Outputs have moved ({_fields(outputs)}){alone}."
    if spoilt:
        return f"Values are missing, invalid or new ({_fields(spoilt)})."
    return "No alert is open on inputs or outputs."


def _concept_now(mature: JudgedWindows | None) -> str:
    """An incident keeps the words that it was raised with, though the change may since have grown."""
    if not mature:
        return ""
    plan = mature.alert_set.plan
    shift = directional_shift(plan, mature.summaries)[-1]
    return f"; now {label_change(plan.config.task, shift)} on average" if abs(shift) >= 0 else ""


def _fields(moved: Sequence[Incident]) -> str:
    names = [subject_of(incident.key) for incident in moved]
    more = f" and {len(names) - _LISTED_FIELDS} more" if len(names) > _LISTED_FIELDS else ""
    return ", ".join(names[:_LISTED_FIELDS]) + more


def _split(mature: JudgedWindows) -> str:
    figures = split_change(mature.alert_set.plan, mature.summaries)
    found = {figure.key.metric: figure.value[-1] for figure in figures}
    for name, subject, spell in (
        ("accuracy", "accuracy", lambda x: f"{points(x)} points"),
        ("mae", "the mean error", number),
    ):
        inputs, concept = (found.get(f"{name}_change_from_{cause}", nan) for cause in ("inputs", "concept"))
        if abs(inputs + concept) >= 0:
            return (
                f" In the newest mature window, the input mix moved {subject} by {spell(inputs)}"
                f" and all else by {spell(concept)}."
            )
    return ""

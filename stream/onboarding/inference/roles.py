"""Which columns are the id, time, score, decision and label, and what the model's task is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from stream.onboarding.inference.profile import TIME_WORDS, Profile, words_of
from stream.plan.fit_labels import MAX_CLASSES

Task = Literal["binary", "multiclass", "regression"]
# Each in order of preference.
_NAMES = {
    "id": "id event_id decision_id prediction_id request_id application_id transaction_id uuid",
    "timestamp": "timestamp event_time event_timestamp decided_at scored_at ts time datetime created_at date",
    "score": "score probability proba prob y_score y_prob y_proba pred_proba predicted_probability "
    "prediction_score model_score risk_score fraud_score confidence prediction y_pred pred predicted",
    "decision": "decision prediction predicted y_pred pred predicted_label predicted_class predicted_value "
    "model_decision verdict approved forecast",
    "label": "label y_true ground_truth true_label actual target outcome truth y is_fraud defaulted churned",
}
_OTHER_DATES = {"birth", "dob", "born", "expiry", "expires", "due", "opened", "signup", "since"}
_MOST_NUMBERED_CLASSES = 20


@dataclass
class Roles:
    task: Task = "binary"
    fields: dict[str, Profile] = field(default_factory=dict)
    scores: dict[str, Profile] = field(default_factory=dict)
    """By class."""


def find_roles(profiles: Sequence[Profile]) -> Roles:
    found: dict[str, Profile] = {}

    def assign(role: str, suits: Callable[[Profile], bool], others: Sequence[Profile] = ()) -> None:
        names = [name.replace("_", "") for name in _NAMES[role].split()]
        named = [each for name in names for each in profiles if "".join(each.words) == name]
        # No other column can take a role from one that has its name.
        own = [each for each in named if "".join(words_of(each.path)) == role]
        for each in own or [*named, *others]:
            if suits(each) and each not in found.values():
                found[role] = each
                return

    dated = [each for each in profiles if not _OTHER_DATES.intersection(each.words)]
    dated.sort(key=lambda each: not TIME_WORDS.intersection(each.words))
    assign("timestamp", lambda each: each.kind == "time" and each.times_ms is not None, dated)
    unique = [each for each in profiles if each.words[-1] in ("id", "uuid") and each.kind in ("id", "index")]
    assign("id", _could_identify, sorted(unique, key=lambda each: -len(each.counts)))
    assign("label", lambda each: _is_class(each) or _is_quantity(each))
    label = found.get("label")
    if label and _is_quantity(label):
        assign("decision", lambda each: each.is_number)
    else:
        assign("decision", _is_class)
    assign("score", lambda each: each.is_number and len(each.counts) > 2)
    task = _task(found)
    has_output = "decision" in found or (task == "regression" and "score" in found)
    if label and task != "binary" and not has_output:
        del found["label"]  # there is nothing to compare it with
        task = "binary"
    return Roles(task, found, _class_scores(profiles, found) if task == "multiclass" else {})


def _could_identify(column: Profile) -> bool:
    return (
        column.kind in ("id", "index", "numeric", "categorical")
        and len(column.counts) > len(column.values) / 4
    )


def _is_quantity(column: Profile) -> bool:
    return column.is_number and (not column.is_whole or len(column.counts) > _MOST_NUMBERED_CLASSES)


def _is_class(column: Profile) -> bool:
    is_plain = column.kind in ("categorical", "numeric")
    return is_plain and not _is_quantity(column) and len(column.counts) <= MAX_CLASSES // 2


def _task(found: dict[str, Profile]) -> Task:
    label, decision, score = (found.get(role) for role in ("label", "decision", "score"))
    if label:
        return "regression" if _is_quantity(label) else "multiclass" if len(label.counts) > 2 else "binary"
    if decision:  # approve, refer and decline are three ways to act on one score
        return "multiclass" if len(decision.counts) > 2 and not score else "binary"
    is_estimate = score and score.words[-1].startswith("pred") and np.nanmax(np.abs(score.numbers)) > 1
    return "regression" if is_estimate else "binary"


def _class_scores(profiles: Sequence[Profile], found: dict[str, Profile]) -> dict[str, Profile]:
    classes = {name for role in ("decision", "label") if role in found for name in found[role].counts}
    return {
        name: each
        for name in sorted(classes)
        for each in profiles
        for prefix in ("score", "scores", "prob", "proba", "probability", "probabilities", "p")
        if words_of(each.path)[-len(words_of(name)) - 1 :] == [prefix, *words_of(name)] and each.is_number
    }

"""Which columns are the id, time, score, decision and label, and what the model's task is."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from stream.config.parts import is_output
from stream.onboarding.inference.likely_label import likely_label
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
_MAX_NUMBERED_CLASSES = 20
_SCORE_WORDS = {"score", "scores", "prob", "probs", "proba", "probas", "probability", "probabilities"}


@dataclass
class Roles:
    """A model's task, and the column that plays each role in it."""

    task: Task = "binary"
    fields: dict[str, Profile] = field(default_factory=dict)
    scores: dict[str, Profile] = field(default_factory=dict)
    """By class."""
    is_label_guessed: bool = False
    """Whether only its values, and not its name, make it the label."""


def find_roles(profiles: Sequence[Profile]) -> Roles:
    """Gives each role to the column with the likeliest name whose values suit it."""
    found: dict[str, Profile] = {}

    def assign(role: str, suits: Callable[[Profile], bool], others: Sequence[Profile] = ()) -> None:
        names = [name.replace("_", "") for name in _NAMES[role].split()]
        named = [column for name in names for column in profiles if "".join(column.words) == name]
        # No other column can take a role from one that has its name.
        own = [column for column in named if "".join(words_of(column.path)) == role]
        for column in own or [*named, *others]:
            if suits(column) and column not in found.values():
                found[role] = column
                return

    dated = [column for column in profiles if not _OTHER_DATES.intersection(column.words)]
    dated.sort(key=lambda column: not TIME_WORDS.intersection(column.words))
    assign("timestamp", lambda column: column.kind == "time" and column.times_ms is not None, dated)
    keys = [column for column in profiles if column.kind in ("id", "index")]
    unique = [column for column in keys if column.words[-1] in ("id", "uuid")]
    assign("id", _could_identify, sorted(unique, key=lambda column: -len(column.counts)))
    assign("label", lambda column: _is_class(column) or _is_quantity(column))
    label, by_class = found.get("label"), _class_chances(profiles)
    outputs = [column for column in profiles if is_output(column.path) and column not in by_class]
    if label and is_output(label.path):  # a server's own `label` is what it predicts
        found["decision"], label = found.pop("label"), None
    elif label and _is_quantity(label):
        assign("decision", lambda column: column.is_number)
    else:
        assign("decision", _is_class, outputs)
    chances = [
        column for column in profiles if _SCORE_WORDS.intersection(column.words[-2:]) and _is_chance(column)
    ]
    likely = [
        *by_class[1:] * (len(by_class) == 2),
        *outputs,
        *(own for own in chances if own not in by_class and _is_of_model(own)),
    ]
    assign("score", lambda column: column.is_number and len(column.counts) > 2, likely)
    is_guessed = not label
    spare = [own for own in profiles if own not in found.values() and not is_output(own.path)]
    if label := label or likely_label(spare, found):
        found["label"] = label
    task = "multiclass" if len(by_class) > 2 and not label else _task(found)
    has_output = "decision" in found or (task == "regression" and "score" in found)
    if label and task != "binary" and not has_output:
        del found["label"]  # there is nothing to compare it with
        task = "binary"
    scores = _class_scores(profiles, found) or {str(at): column for at, column in enumerate(by_class)}
    return Roles(task, found, scores if task == "multiclass" else {}, is_guessed and "label" in found)


def names_an_output(key: str) -> bool:
    """Whether a model's score or decision is likely to go by that name."""
    words = words_of(key)
    return "_".join(words) in f"{_NAMES['score']} {_NAMES['decision']} label".split() or bool(
        _SCORE_WORDS.intersection(words)
    )


def _is_chance(column: Profile) -> bool:
    return column.kind == "numeric" and bool(0 <= np.nanmin(column.numbers) < np.nanmax(column.numbers) <= 1)


def _is_of_model(column: Profile) -> bool:
    """A `credit_score` or a `churn_probability` may well be an input from another model."""
    return bool(
        {"pred", "predict", "predicted", "prediction", "proba", "y", "model"}.intersection(column.words)
    )


def _class_chances(profiles: Sequence[Profile]) -> list[Profile]:
    """The items of a list of probabilities, one for each class."""
    lists = defaultdict(list)
    for column in profiles:
        stem, _, last = column.path.rpartition(".")
        if (
            last.isdigit()
            and (is_output(stem) or _SCORE_WORDS.intersection(words_of(stem)))
            and column.is_number
        ):
            lists[stem].append(column)
    adding_up = (
        own for own in lists.values() if np.mean(np.abs(sum(each.numbers for each in own) - 1) < 0.02) > 0.9
    )
    return next((own for own in adding_up if len(own) > 1), [])


def _could_identify(column: Profile) -> bool:
    could_be_id = column.kind in ("id", "index", "numeric", "categorical")
    return could_be_id and len(column.counts) > len(column.values) / 4


def _is_quantity(column: Profile) -> bool:
    return column.is_number and (not column.is_whole or len(column.counts) > _MAX_NUMBERED_CLASSES)


def _is_class(column: Profile) -> bool:
    is_plain = column.kind in ("categorical", "numeric")
    return is_plain and not _is_quantity(column) and len(column.counts) <= MAX_CLASSES // 2


def _task(found: dict[str, Profile]) -> Task:
    label, decision, score = (found.get(role) for role in ("label", "decision", "score"))
    if label:
        return "regression" if _is_quantity(label) else "multiclass" if len(label.counts) > 2 else "binary"
    if decision:  # approve, refer and decline are three ways to act on one score
        return "multiclass" if len(decision.counts) > 2 and not score else "binary"
    is_estimate = (
        score
        and (score.words[-1].startswith("pred") or is_output(score.path))
        and np.nanmax(np.abs(score.numbers)) > 1
    )
    return "regression" if is_estimate else "binary"


def _class_scores(profiles: Sequence[Profile], found: dict[str, Profile]) -> dict[str, Profile]:
    classes = {name for role in ("decision", "label") if role in found for name in found[role].counts}
    return {
        name: column
        for name in sorted(classes)
        for column in profiles
        for prefix in ("score", "scores", "prob", "proba", "probability", "probabilities", "p")
        if words_of(column.path)[-len(words_of(name)) - 1 :] == [prefix, *words_of(name)] and column.is_number
    }

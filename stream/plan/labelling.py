"""What a plan needs in order to read labels and set them against decisions.

A label is a number: 0 or 1, a class's code, or the quantity predicted. NaN means that there is none.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask
from stream.config.model import ModelConfig
from stream.config.parts import ClassField
from stream.events.batch import Events, matching
from stream.events.casts import (
    FALSE,
    NO_VALUE,
    TRUE,
    Categories,
    among,
    by_value,
    category_names,
    to_numbers,
    with_twins,
)
from stream.events.identity import hash_text
from stream.events.sql import flags
from stream.plan.fields.base import Axis, Stored
from stream.plan.outcome import OutcomeModel

_MOST_PAIRED_AXES = 8  # 28 pairs; each one more takes a part of the budget
MISCODED = np.inf
"""A binary label that is some other number, such as -1 or 2, or a value that the reference lacks."""
ERROR_RANGE_SD = 10
"""Errors are clipped at this many of their spreads before they are judged, never before they are reported."""


class Labelling(Stored):
    """What the reference says of labels: how they are spelt, and along what they are compared."""

    axes: list[Axis]
    """The score, if there is one, then the features that say most about the label."""
    classes: list[str] = []
    negatives: list[str] = []
    """Where the config names the positive labels, the reference's others."""
    is_probability: bool = False
    error_sd: float = 1
    outcome: OutcomeModel | None = None
    """None if the reference had no labels."""

    @cached_property
    def class_codes(self) -> Floats:
        """The label that stands for each of `classes`."""
        return class_code(pa.array(self.classes, pa.string()))

    @property
    def leading(self) -> Axis:
        """The axis that says most about the label."""
        return self.axes[0]

    @property
    def paired(self) -> list[Axis]:
        """The numeric axes whose interactions are watched."""
        return [axis for axis in self.axes if axis.widths][:_MOST_PAIRED_AXES]

    def class_of(self, labels: Floats) -> Ints:
        """Positions in `classes`; one past them for a class that the reference lacks."""
        matches = labels == self.class_codes[:, None]
        return np.where(matches.any(axis=0), matches.argmax(axis=0), len(self.classes))


def class_code(names: pa.Array) -> Floats:
    """The same under every plan, so that a label can wait for its decision through a change of config."""
    return np.where(flags(names.is_valid()), hash_text(by_value(names)) >> np.uint64(16), np.nan)


def read_labels(
    model: ModelConfig, field: ClassField | None, events: Events, fitted: Labelling | None = None
) -> Floats:
    """`fitted` says which labels the reference has. A word such as NA may be one of its classes."""
    values, classes = events.labels, fitted.classes if fitted else []
    if not isinstance(values, Categories):
        return np.full(len(events), np.nan) if values is None else _finite(values)
    distinct = Categories(np.arange(len(values.labels)), values.labels)
    blanks = [word for word in NO_VALUE if word not in classes]
    is_given = flags(distinct.labels.is_valid()) & ~among(distinct, blanks)
    if model.task == "multiclass":
        labels = np.where(is_given, class_code(distinct.labels), np.nan)
    elif positive := (field and field.positive) or model.positive_labels:
        labels = np.select([among(distinct, positive), is_given], [1.0, 0.0], np.nan)
        # Labels that come later with a `positive` of their own need not be spelt as the reference's are.
        if fitted and fitted.negatives and (field is model.fields.label or not (field and field.positive)):
            labels[(labels == 0) & ~among(distinct, fitted.negatives)] = MISCODED
    else:
        labels = np.select([among(distinct, TRUE), among(distinct, FALSE)], [1.0, 0.0], np.nan)
        if (is_odd := is_given & np.isnan(labels)).any():
            labels[is_odd & np.isfinite(to_numbers(distinct.labels))] = MISCODED
    return labels.take(values.indices)


def positive_decisions(model: ModelConfig, decisions: Sequence[str]) -> tuple[str, ...] | None:
    """Those that the config says predict label 1. With None, decisions are read as 0 and 1."""
    if model.fields.decision and model.fields.decision.positive:
        return model.fields.decision.positive
    is_like_labels = set(with_twins(category_names(model.positive_labels or ()))) & set(decisions)
    return model.positive_labels if is_like_labels else None


def absent_label(model: ModelConfig) -> float:
    """The label of a decision that has none once the wait is over."""
    absent = model.labels.absent if model.labels else None
    if absent is None:
        return np.nan
    return float(class_code(pa.array(category_names([absent])))[0] if model.task == "multiclass" else absent)


def can_be_labelled(model: ModelConfig, events: Events) -> Mask:
    """The events that meet `labels.where`; with none given, all of them."""
    return matching(events, model.labels.where if model.labels else {})


def predictions_in(model: ModelConfig, events: Events) -> Floats:
    """NaN where there is none."""
    return _finite(events.numbers[model.prediction]) if model.prediction else np.full(len(events), np.nan)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)

"""What a plan needs in order to read labels and set them against decisions.

A label is a number: 0 or 1, a class's code, or the quantity predicted. NaN means that there is none.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask
from stream.config.model import ModelConfig
from stream.config.parts import ClassField
from stream.events.batch import Events, matching
from stream.events.casts import among, category_names
from stream.events.identity import hash_text
from stream.events.sql import flags
from stream.windows.binning import Stored

TRUE, FALSE = ("1", "true"), ("0", "false")
ERROR_RANGE_SD = 10
"""Errors are clipped at this many of their spreads before they are judged, never before they are reported."""


class Axis(Stored):
    """A field along which labels are compared, in a few bins of about equal share."""

    field: str
    bin_of_code: list[int]
    size: int
    scores: list[float]
    """For each code, the normal score of its rank; 0 for categories and missing values."""
    widths: list[float] = []
    """For a numeric feature, each bin's part of the reference's range."""

    @cached_property
    def bins(self) -> Ints:
        return np.array(self.bin_of_code, np.uint8)


class Labelling(Stored):
    axes: list[Axis]
    """The score, if there is one, then the features that say most about the label."""
    classes: list[str] = []
    is_probability: bool = False
    error_sd: float = 1

    @cached_property
    def class_codes(self) -> Floats:
        return class_code(pa.array(self.classes, pa.string()))

    @property
    def paired(self) -> list[int]:
        """The numeric axes whose interactions are watched."""
        return [at for at, axis in enumerate(self.axes) if axis.widths][:8]

    def class_of(self, labels: Floats) -> Ints:
        """Positions in `classes`; one past them for a class that the reference lacks."""
        matches = labels == self.class_codes[:, None]
        return np.where(matches.any(axis=0), matches.argmax(axis=0), len(self.classes))


def class_code(names: pa.Array) -> Floats:
    """The same under every plan, so that a label can wait for its decision through a change of config."""
    return np.where(flags(names.is_valid()), hash_text(names) >> np.uint64(16), np.nan)


def read_labels(model: ModelConfig, field: ClassField | None, events: Events) -> Floats:
    if "label" in events.numbers:
        return np.where(np.isfinite(events.numbers["label"]), events.numbers["label"], np.nan)
    if "label" not in events.categories:
        return np.full(len(events), np.nan)
    values = events.categories["label"]
    if model.task == "multiclass":
        return class_code(values.labels).take(values.indices)
    positive = (field and field.positive) or model.positive_labels
    is_one = among(values, positive or TRUE)
    is_zero = flags(values.labels.is_valid()).take(values.indices) if positive else among(values, FALSE)
    return np.select([is_one, is_zero], [1.0, 0.0], np.nan)


def absent_label(model: ModelConfig) -> float:
    """The label of a decision that has none once the wait is over."""
    absent = model.labels.absent if model.labels else None
    if absent is None:
        return np.nan
    return float(class_code(pa.array(category_names([absent])))[0] if model.task == "multiclass" else absent)


def can_be_labelled(model: ModelConfig, events: Events) -> Mask:
    return matching(events, model.labels.where if model.labels else {})


def predictions_in(events: Events) -> Floats:
    """The score or else, in a regression, the decision. NaN where there is none."""
    values = events.numbers.get("score", events.numbers.get("decision", np.full(len(events), np.nan)))
    return np.where(np.isfinite(values), values, np.nan)

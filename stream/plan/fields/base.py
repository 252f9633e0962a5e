"""What every type of field offers, so that no other code asks which type it has.

A field's codes are its value bins, then one for missing values, then one for invalid values.
The value bins may be finer than PSI's and nest in them, so ranks and distances come from the same counts.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from detectors.arrays import Floats, Ints, Mask
from detectors.evidence import Baseline, arcsine
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.events.batch import Events

# Among a field's codes: its value bins, and the two that follow them.
VALUES = slice(None, -2)
ABSENT = slice(-2, None)
MISSING = -2
INVALID = -1
Direction = Literal["up", "down", "wider", "narrower"]
PRIOR_COUNT = 0.5
"""Added to each of the reference's counts, so that nothing is held impossible."""
Figures = dict[str, Any]
"""What moved and how far, as values that JSON can hold."""


class Stored(BaseModel):
    """A part of a plan: immutable, and kept in the store as JSON."""

    model_config = ConfigDict(
        frozen=True, ser_json_inf_nan="constants", ser_json_bytes="base64", val_json_bytes="base64"
    )

    def __eq__(self, other: object) -> bool:
        """By what is stored. Pydantic's own would trip over the arrays that are cached beside it."""
        return type(other) is type(self) and other.model_dump_json() == self.model_dump_json()

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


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
        """`bin_of_code` as an array, to index with events' codes."""
        return np.array(self.bin_of_code, np.uint8)


class Views(NamedTuple):
    """The channels through which a field is watched. Each gives every value bin a weight in [0, 1]."""

    weights: Floats
    budget: Floats
    """Each channel's part of the field's false alerts, on any scale."""
    usual_counts: Floats
    is_far: Mask
    """Whether the channel counts only what lies far beyond the reference."""


class Move(NamedTuple):
    """The values whose share moved most, and that share."""

    direction: Direction
    values: Figures
    before: float
    now: float
    expected: float


class Field(Stored):
    """One watched column, fitted to the reference. Counts are by code, along the last axis."""

    name: str
    singletons: int = 0
    """Values seen once. Their share estimates how often a new one turns up (Good-Turing)."""
    is_ordered: ClassVar[bool] = False
    """Whether its values are numbers, which have ranks and a mean."""
    test_name: ClassVar[str]
    seen_part: ClassVar[float] = 1
    """How much of a shift in its values shows in one of its views."""

    @classmethod
    @abstractmethod
    def fit(cls, model: ModelConfig, column: Column, reference: Events) -> Self | None:
        """None if the reference has no value in that column."""

    @property
    @abstractmethod
    def value_bins(self) -> int:
        """How many there are."""

    @property
    @abstractmethod
    def psi_starts(self) -> Ints:
        """The first code of each PSI bin; the last bin is for missing and invalid values."""

    @property
    def unseen(self) -> int | None:
        """The code of values that the reference lacks, where they have one."""
        return None

    @property
    def far_codes(self) -> list[int]:
        """The codes of values far beyond the reference's range."""
        return []

    @property
    def plausible_range(self) -> tuple[float, float] | None:
        """For numbers, the values that drift could reach and only a fault would pass."""
        return None

    @property
    def single_value_bins(self) -> int:
        """How many of the first bins stand for one value each."""
        return 0

    @property
    def blank_spelling(self) -> str | None:
        """A value in the reference, such as NA, that may have been meant as a missing one."""
        return None

    def psi_counts(self, counts: Floats) -> Floats:
        """The counts, merged into PSI's bins."""
        return np.add.reduceat(counts, self.psi_starts, axis=-1)

    @abstractmethod
    def codes(self, events: Events) -> Ints:
        """Each event's code."""

    @abstractmethod
    def tests(self, reference: Floats, counts: Floats) -> dict[str, Floats]:
        """By metric, `p_value` among them, from the counts in value bins."""

    @abstractmethod
    def views(self, reference: Floats) -> Views:
        """From the reference's counts in value bins."""

    @abstractmethod
    def largest_move(self, before: Floats, now: Floats, expected: Floats, observed: Floats) -> Move:
        """From the shares by value bin in the reference and in a period, and the views' means."""

    @staticmethod
    @abstractmethod
    def name_values(values: Figures) -> str:
        """A move's values, in words that can follow the field's name."""

    @abstractmethod
    def axis(self, reference: Events, is_feature: bool) -> Axis:
        """The few bins along which labels are compared."""

    @abstractmethod
    def psi_labels(self) -> list[str]:
        """A name for each of PSI's bins."""

    @abstractmethod
    def label_of(self, codes: list[int], can_be_named: Mask) -> str:
        """A name for some value bins together. The mask is by code."""

    @abstractmethod
    def outline(self, counts: Floats, mean: float) -> str:
        """The reference's values in one line."""


def baseline_from(weights: Floats, counts: Floats) -> Baseline:
    """Of channels with those weights. The prior puts half an event at each end."""
    rows = counts.sum() + 2 * PRIOR_COUNT
    mean = (weights @ counts + PRIOR_COUNT) / rows
    variance = (weights**2 @ counts + PRIOR_COUNT) / rows - mean**2
    return Baseline(mean, variance / (mean * (1 - mean)), np.full(len(weights), 1 / rows))


def direction_of(before: float, now: float) -> Direction:
    """Which way a figure moved. No move counts as down."""
    return "up" if now > before else "down"


def distance(before: Floats, now: Floats) -> Floats:
    """How far shares have moved, signed, on the scale where chance moves all shares alike."""
    return arcsine(now) - arcsine(before)


def agreed_move(from_expected: Floats, from_reference: Floats) -> Floats:
    """The move that both show. A usual cycle shows against the reference alone."""
    common = np.clip(from_reference, np.minimum(from_expected, 0), np.maximum(from_expected, 0))
    return np.asarray(np.nan_to_num(common + from_expected / 100))

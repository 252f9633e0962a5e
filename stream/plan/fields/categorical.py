"""A field of categories, watched by the share of each."""

from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask, shares
from detectors.distances import chi_squared_p_value
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.errors import ConfigError
from stream.events.batch import Events
from stream.events.casts import FALSE, NO_VALUE, TRUE, category_names, with_twins
from stream.plan.fields.base import Axis, Field, Figures, Move, Views, agreed_move, direction_of, distance
from stream.wording import category, percent

OWN_BIN_CATEGORIES = 200
MAX_CATEGORIES = 50_000
_AXIS_BINS = 12
_NAMED_IN_A_LABEL = 2
_NAMED_IN_AN_OUTLINE = 5


class CategoricalField(Field):
    """A bin for each common category, one for the rare ones together, and one for those never seen."""

    type: Literal["categorical"] = "categorical"
    categories: list[str]
    """All of the reference's, commonest first."""
    test_name: ClassVar[str] = "chi-squared"

    @classmethod
    def fit(cls, model: ModelConfig, column: Column, reference: Events) -> Self | None:
        if not (counts := reference.categories[column.name].counts()):
            return None
        if len(counts) > MAX_CATEGORIES:
            raise ConfigError(
                f"{column.key}: the reference has {len(counts):,} categories, and the limit is "
                f"{MAX_CATEGORIES:,}. Leave out ids and free text; make quantities numeric."
            )
        if column.role == "decision" and model.fields.decision:
            # A decision that the config names is known, though this reference may happen to lack it.
            for named in map(category_names, (model.favourable or (), model.fields.decision.positive or ())):
                if set(known := with_twins(counts)) & set(named):
                    counts |= {name: 0 for name in named if name not in known}
            for only, other in ((FALSE, TRUE), (TRUE, FALSE)):
                if set(counts) <= set(only):
                    counts[other[only.index(next(iter(counts)))]] = 0
        return cls(name=column.name, categories=list(counts), singletons=sum(n == 1 for n in counts.values()))

    @property
    def unseen(self) -> int:
        return min(len(self.categories), OWN_BIN_CATEGORIES + 1)

    @property
    def value_bins(self) -> int:
        return self.unseen + 1

    @cached_property
    def psi_starts(self) -> Ints:
        return np.arange(self.value_bins + 1)

    @cached_property
    def _known(self) -> pa.Array:
        return pa.array(self.categories, pa.string())

    def codes(self, events: Events) -> Ints:
        values, known = events.categories[self.name], len(self.categories)
        positions = values.positions(self._known, unseen=known, missing=known + 1)
        by_label = np.minimum(positions, OWN_BIN_CATEGORIES)
        by_label[positions >= known] = positions[positions >= known] - known + self.unseen
        return by_label.astype(np.uint8).take(values.indices)

    @property
    def single_value_bins(self) -> int:
        return min(len(self.categories), OWN_BIN_CATEGORIES)

    @property
    def blank_spelling(self) -> str | None:
        return next((word for word in NO_VALUE if word in self.categories), None)

    @property
    def _has_rare_bin(self) -> bool:
        return len(self.categories) > OWN_BIN_CATEGORIES

    def tests(self, reference: Floats, counts: Floats) -> dict[str, Floats]:
        return {"p_value": chi_squared_p_value(reference, counts)}

    def views(self, reference: Floats) -> Views:
        """Each known category's share. New ones have a metric of their own."""
        weights = np.eye(self.value_bins)[: self.unseen]
        if self._has_rare_bin:
            # What the reference saw once stands for categories that it lacks, so those join the rare ones.
            weights[-1, self.unseen] = 1
            reference = np.append(reference[: self.unseen], np.sum(reference[:OWN_BIN_CATEGORIES] == 1))
        return Views(weights, np.ones(self.unseen), reference, np.zeros(self.unseen, bool))

    def largest_move(self, before: Floats, now: Floats, expected: Floats, observed: Floats) -> Move:
        new, rare = self.unseen, self.unseen - 1
        usual, seen = np.append(expected, 0), np.append(observed, now[new])  # new categories have no view
        change = agreed_move(distance(usual, seen), distance(before, now))
        if self._has_rare_bin:  # some are always new, and are watched with the rare ones
            usual[rare:], change[new] = np.nan, change[rare] * (now[new] > now[rare] - before[rare]) * 1.01
        # Of two that mirror each other, the one that grew.
        best = int(np.argmax(np.abs(change) + 0.05 * change))
        values = {"category": None if best == new else self.psi_labels()[best]}
        return Move(direction_of(0, change[best]), values, before[best], now[best], usual[best])

    @staticmethod
    def name_values(values: Figures) -> str:
        return "is in a new category" if values["category"] is None else f"is {values['category']}"

    def axis(self, reference: Events, is_feature: bool) -> Axis:
        own = min(self.value_bins, _AXIS_BINS)
        bin_of_code = [*np.minimum(np.arange(self.value_bins), own - 1), own, own]
        return Axis(field=self.name, bin_of_code=bin_of_code, size=own + 1, scores=[0] * len(bin_of_code))

    def psi_labels(self) -> list[str]:
        rare = ["(rare)"] * self._has_rare_bin
        return [*map(category, self.categories[:OWN_BIN_CATEGORIES]), *rare, "(unseen)", "(missing)"]

    def label_of(self, codes: list[int], can_be_named: Mask) -> str:
        labels = self.psi_labels()
        named = [labels[code] for code in codes if can_be_named[code]][:_NAMED_IN_A_LABEL]
        return ", ".join(named + ["(others)"] * (len(codes) > len(named)))

    def outline(self, counts: Floats, mean: float) -> str:
        named = min(_NAMED_IN_AN_OUTLINE, self.unseen)
        commonest = zip(self.psi_labels(), shares(counts)[:named], strict=False)
        listed = ", ".join(f"{label} {percent(share)}" for label, share in commonest)
        return f"{len(self.categories):,} categories: {listed}"

"""A field of numbers, binned at the reference's quantiles and watched by its ranks."""

from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
import scipy

from detectors.arrays import Floats, Ints, Mask
from detectors.bins import (
    bin_codes,
    in_order,
    psi_edges,
    quantile_edges,
    quantiles,
    thresholds,
    tied_values,
    with_own_bins,
)
from detectors.distances import ks_p_value, ks_statistic
from detectors.sketches import VALUE_CELLS, VALUE_SLOTS, value_slots
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.errors import ConfigError
from stream.events.batch import Events
from stream.plan.fields.base import (
    Axis,
    Direction,
    Field,
    Figures,
    Move,
    Views,
    agreed_move,
    baseline_from,
    distance,
)
from stream.plan.fields.ranges import Bound, between, bounds, is_just_above, short_spelling
from stream.wording import number

PSI_BINS = 10
FINE_BINS = 40
FEWEST_VALUES = 20
"""A field with fewer distinct values takes new ones as it drifts."""
_MOST_KNOWN = 512  # any other value held under 0.2% of the reference
_FAR_MARGIN = 0.2  # of the range from the first decile to the last: half a standard deviation, if normal
_PLAUSIBLE_WIDTHS = 3  # beyond the middle 95% of the reference: fourteen standard deviations, if normal
_LEAST_IF_NEVER_NEGATIVE = -50  # colder than a winter, and above codes such as -99 and -999
_FEWEST_EDGES = 12
_ROUNDING_SHARE = 0.005  # of the reference's rows, which may lie between an edge and its round twin
_SHORT_DIGITS = 5  # an edge with no more reads well as it is
_MOST_INVALID = 0.2  # of a reference's values; more are a matter of spelling, not of a few bad rows
_FEATURE_AXIS_BINS = 10
_SCORE_AXIS_BINS = 20
# The views' parts of the budget, tuned on the scoreboard's three shifts. A moved level is the commonest.
_LEVEL_SHARE = 0.66
_SPREAD_SHARE = 0.28
_BINS_SHARE = 0.06
_FAR_SHARE = 0.01
# Below this, nearly all events share one value, and the rare others are better seen as a bin's rate.
_LEAST_DISPERSION = 0.15
_PREFER_ONE_SIDED = 0.8  # "under 20" reads better than a range, unless the range moved clearly more


class NumericField(Field):
    """Its outermost value bins hold only what lies well beyond all of the reference."""

    type: Literal["numeric"] = "numeric"
    edges: list[float]
    psi_edges: list[float]
    round_edges: list[float] = []
    """For each of `psi_edges`, one of `edges` close to it that a sentence can quote in full."""
    thresholds: list[float] = []
    """Where values are cut, if not exactly at `edges`."""
    known_slots: list[int] | None = None
    """The hashes of the reference's commonest values. None if it has so few that drift brings new ones."""
    is_ordered: ClassVar[bool] = True
    test_name: ClassVar[str] = "Kolmogorov-Smirnov"

    @classmethod
    def fit(cls, model: ModelConfig, column: Column, reference: Events) -> Self | None:
        values = reference.numbers[column.name]
        given = model.fields.score if column.role == "score" else model.features.get(column.name)
        if (invalid := np.isinf(values).sum()) > _MOST_INVALID * np.sum(~np.isnan(values)):
            raise ConfigError(
                f"{column.key}: {invalid:,} of the reference's {len(values):,} values are not numbers. "
                "Remove units and signs such as $ and %, or make the feature categorical."
            )
        if not np.isfinite(values).any():
            return None
        ordered = in_order(values)
        for_psi = np.array(given.edges) if given and given.edges else psi_edges(ordered, PSI_BINS)
        rounded = _round_edges(for_psi, ordered)
        margin = np.diff(quantiles(ordered, [0.1, 0.9]) * _FAR_MARGIN)[0]
        with np.errstate(over="ignore"):
            extremes = np.nan_to_num([ordered[0] - margin, np.nextafter(ordered[-1] + margin, np.inf)])
        edges = np.concatenate([for_psi, rounded, quantile_edges(ordered, FINE_BINS), extremes])
        edges = with_own_bins(edges, tied_values(ordered, 1 / FINE_BINS))
        if column.role == "score" and model.task == "binary" and model.has_labels:
            # For AUC: rare positives crowd into one tail, and scores may later move to where few were.
            tails = 2.0 ** -np.arange(5.5, 14, 0.5)
            shares = np.concatenate([np.arange(1, 2 * FINE_BINS, 2) / (2 * FINE_BINS), tails, 1 - tails])
            even = np.linspace(ordered[0] / 2, ordered[-1] / 2, 50) * 2
            edges = np.unique(np.concatenate([edges, quantiles(ordered, shares), even]))
        return cls(
            name=column.name,
            edges=edges.tolist(),
            psi_edges=for_psi.tolist(),
            round_edges=rounded,
            thresholds=thresholds(edges, ordered).tolist(),
            known_slots=_known_slots(ordered),
        )

    @property
    def value_bins(self) -> int:
        return len(self.edges) + 1

    @cached_property
    def psi_starts(self) -> Ints:
        return np.concatenate([[0], np.searchsorted(self.edges, self.psi_edges) + 1, [self.value_bins]])

    @property
    def far_codes(self) -> list[int]:
        return [0, self.value_bins - 1]

    @cached_property
    def plausible_range(self) -> tuple[float, float]:
        if len(self.edges) <= _FEWEST_EDGES:  # a few distinct values say little of which others are possible
            reach = _PLAUSIBLE_WIDTHS**2 * max(abs(self.edges[0]), abs(self.edges[-1]), 1)
            low, high, bounds = self.edges[0], self.edges[-1], (-reach, reach)
        else:
            low, high = self.edges[1], self.edges[-2]
            width = _PLAUSIBLE_WIDTHS * (high - low)
            # Towards 0, a value is plausible until it has shrunk to an eighth, as in another unit.
            down, up = (max(width, (_PLAUSIBLE_WIDTHS if end > 0 else -7 / 8) * end) for end in (-low, high))
            bounds = min(low - down, self.edges[0]), max(high + up, self.edges[-1])
        least = max(bounds[0], _LEAST_IF_NEVER_NEGATIVE) if low >= 0 else bounds[0]
        return float(np.nan_to_num(least)), float(np.nan_to_num(bounds[1]))

    @cached_property
    def holds_one_value(self) -> Mask:
        """For each value bin."""
        return np.array([False, *is_just_above(self.edges)[1:], False])

    @cached_property
    def _is_new_slot(self) -> Ints:
        """A bit for each slot, since a fleet has thousands of fields."""
        is_new = np.ones(VALUE_SLOTS, bool)
        is_new[self.known_slots or []] = False
        return np.packbits(is_new, bitorder="little")

    def cells(self, values: Floats) -> Ints:
        """Each value's cell. Values that the reference lacks have a second set."""
        slots = value_slots(values)
        low = slots.astype(np.uint8)
        is_new = self._is_new_slot.take(np.right_shift(slots, 3, out=slots)) >> (low & 7) & 1
        return np.asarray(is_new * np.uint8(VALUE_CELLS) + (low & (VALUE_CELLS - 1)))

    def codes(self, events: Events) -> Ints:
        return bin_codes(events.numbers[self.name], np.array(self.thresholds or self.edges))

    def tests(self, reference: Floats, counts: Floats) -> dict[str, Floats]:
        statistic = ks_statistic(reference, counts)
        return {
            "ks": statistic,
            "p_value": ks_p_value(statistic, reference.sum(axis=-1), counts.sum(axis=-1)),
        }

    def views(self, reference: Floats) -> Views:
        """Each PSI bin's share, the ranks' level and spread, and the shares far beyond the reference."""
        psi_bin = np.searchsorted(self.psi_starts, np.arange(self.value_bins), "right") - 1
        weights: list[Floats] = list(np.eye(psi_bin[-1] + 1)[psi_bin].T)
        budget = [_BINS_SHARE / len(weights)] * len(weights)
        ranks = (np.cumsum(reference) - reference / 2) / reference.sum()
        # The fourth power weighs the tails, where a change of spread shows first.
        for scores, share in ((ranks, _LEVEL_SHARE), ((2 * ranks - 1) ** 4, _SPREAD_SHARE)):
            low, high = scores[reference > 0].min(), scores[reference > 0].max()
            if high > low:
                stretched = np.clip((scores - low) / (high - low), 0, 1)
                if baseline_from(stretched[None], reference).dispersion[0] >= _LEAST_DISPERSION:
                    weights.append(stretched)
                    budget.append(share)
        far = np.eye(self.value_bins)[self.far_codes] * (reference == 0)
        is_far = np.repeat([False, True], [len(weights), len(far)])
        budget += [_FAR_SHARE] * len(far)
        return Views(np.array([*weights, *far]), np.array(budget), reference, is_far)

    def largest_move(self, before: Floats, now: Floats, expected: Floats, observed: Floats) -> Move:
        """The run of PSI's bins whose share moved most; at either end, the side that grew."""
        edges, top = self.round_edges or self.psi_edges, len(self.psi_edges)
        first, last = np.triu_indices(top + 1)

        def by_run(by_bin: Floats, starts: Ints) -> Floats:
            below = np.append(0, np.cumsum(by_bin))[starts]
            return np.asarray(below[last + 1] - below[first])

        starts = np.array([0, *(np.searchsorted(self.edges, edges) + 1), self.value_bins])
        before, now = by_run(before, starts), by_run(now, starts)
        usual, seen = by_run(expected, np.arange(top + 2)), by_run(observed, np.arange(top + 2))
        change = agreed_move(distance(usual, seen), distance(before, now))
        size = np.where((first == 0) | (last == top), change, _PREFER_ONE_SIDED * np.abs(change))
        best = int(np.argmax(np.where((first == 0) & (last == top), -np.inf, size)))
        inner: Direction = "narrower" if change[best] > 0 else "wider"
        direction: Direction = "down" if first[best] == 0 else "up" if last[best] == top else inner
        low, high = (bound and bound._asdict() for bound in bounds(edges, int(first[best]), int(last[best])))
        return Move(direction, {"low": low, "high": high}, before[best], now[best], usual[best])

    @staticmethod
    def name_values(values: Figures) -> str:
        low, high = (values[end] and Bound(**values[end]) for end in ("low", "high"))
        return between(low, high)

    def axis(self, reference: Events, is_feature: bool) -> Axis:
        codes = self.codes(reference)
        counts = np.bincount(codes, minlength=self.value_bins)[: self.value_bins]
        ranks = (np.cumsum(counts) - counts / 2 + 0.5) / (counts.sum() + 1)
        occupied = np.clip(ranks, ranks[counts > 0].min(), ranks[counts > 0].max())
        most_bins = _FEATURE_AXIS_BINS if is_feature else _SCORE_AXIS_BINS
        _, merged = np.unique(np.floor(occupied * most_bins), return_inverse=True)
        values = reference.numbers[self.name][codes < self.value_bins]
        ends = np.clip([-np.inf, *self.edges, np.inf], values.min(), values.max())
        widths = np.bincount(merged, np.diff(ends))
        return Axis(
            field=self.name,
            bin_of_code=[*merged, merged[-1] + 1, merged[-1] + 1],
            size=merged[-1] + 2,
            scores=[*np.clip(scipy.special.ndtri(ranks), -3, 3), 0, 0],
            widths=[*widths, 0] if is_feature else [],
        )

    def psi_labels(self) -> list[str]:
        edges, spell = self.psi_edges, short_spelling(self.psi_edges)
        return [*(between(*bounds(edges, at, at), spell) for at in range(len(edges) + 1)), "(missing)"]

    def label_of(self, codes: list[int], can_be_named: Mask) -> str:
        ends = bounds(self.edges, min(codes), max(codes))
        return between(*ends, short_spelling([end.value for end in ends if end] or [0]))

    def outline(self, counts: Floats, mean: float) -> str:
        cuts = np.compress(~is_just_above(self.psi_edges), self.psi_edges)
        return f"mean {number(mean)}; PSI bins cut at {', '.join(map(short_spelling(self.psi_edges), cuts))}"


def _known_slots(ordered: Floats) -> list[int] | None:
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    if len(starts) < FEWEST_VALUES:
        return None
    counts = np.diff(starts, append=len(ordered))
    if len(starts) > _MOST_KNOWN:
        starts, counts = starts[counts > 1], counts[counts > 1]
    commonest = starts[np.argsort(-counts, kind="stable")[:_MOST_KNOWN]]
    return list(np.unique(value_slots(ordered[commonest])).tolist())


def _round_edges(edges: Floats, ordered: Floats) -> list[float]:
    """Each with the fewest digits that part the reference nearly as it does. A tied value stays as it is."""
    if np.abs(edges).max() > 1e300:
        return list(edges.tolist())
    nearby = np.array([[float(f"{edge:.{digits}g}") for digits in range(3, 18)] for edge in edges])
    gaps = np.diff([-np.inf, *edges, np.inf])
    first, end = np.searchsorted(ordered, edges), np.searchsorted(ordered, edges, "right")
    suits = np.abs(np.searchsorted(ordered, nearby) - first[:, None]) <= _ROUNDING_SHARE * len(ordered)
    suits &= np.abs(nearby - edges[:, None]) < np.minimum(gaps[:-1], gaps[1:])[:, None] / 4
    suits &= (end - first < 2)[:, None] & (nearby[:, _SHORT_DIGITS - 3] != edges)[:, None]
    suits[:, -1] = True  # 17 digits give the edge itself
    return list(nearby[np.arange(len(edges)), suits.argmax(axis=1)].tolist())

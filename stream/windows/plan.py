"""A plan: what a reference and a model's config become. It is immutable and stored.

A summary is one vector of counts and sums, laid out by its plan. Summaries of one plan add up.
"""

from functools import cached_property

import numpy as np

from detectors.arrays import Floats, Ints
from stream.config.model import ModelConfig
from stream.windows.binning import Bins, Stored
from stream.windows.tumbling import Tumbling, Window

EVENTS = 0
"""Where a summary holds its number of events."""


class Layout:
    """Where each figure lies in a summary. Stored summaries depend on this order: only append to it."""

    def __init__(self, plan: "Plan") -> None:
        self.size = EVENTS + 1
        self.counts = {bins.name: self._next(bins.value_bins + 2) for bins in plan.fields}
        self.sums = {bins.name: self._next(1).start for bins in plan.fields if bins.type == "numeric"}
        self.products = self._next(len(plan.pairs[0]))

    def _next(self, length: int) -> slice:
        self.size += length
        return slice(self.size - length, self.size)


class Plan(Stored):
    config: ModelConfig
    fields: list[Bins]
    favourable: list[int]
    """The decision's bins that are good for the person."""
    reference_summary: list[float] = []
    reference_span_ms: tuple[int, int] | None = None
    centred_ranks: dict[str, list[float]] = {}
    """For the features that are watched in pairs, each code's rank in the reference less a half."""
    product_variances: list[float] = []

    @cached_property
    def layout(self) -> Layout:
        return Layout(self)

    @cached_property
    def reference(self) -> Floats:
        return np.array(self.reference_summary)

    @cached_property
    def tumbling(self) -> Tumbling:
        return Tumbling(self.config.window_size, self.config.timezone)

    @cached_property
    def bins(self) -> dict[str, Bins]:
        return {bins.name: bins for bins in self.fields}

    @cached_property
    def ranks(self) -> dict[str, Floats]:
        return {name: np.array(ranks) for name, ranks in self.centred_ranks.items()}

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The positions in `ranks` of each pair's two features."""
        first, second = np.triu_indices(len(self.centred_ranks), 1)
        return first, second

    def spans(self, window: Window) -> bool:
        """Whether the reference's own rows date from that window."""
        span = self.reference_span_ms
        return span is not None and window.start_ms <= span[1] and span[0] < window.end_ms

    def favourable_decisions(self, summaries: Floats) -> tuple[Floats, Floats]:
        """Of each summary, the favourable decisions and all decisions."""
        decisions = self.counts(summaries, "decision")[:, :-2]
        return decisions[:, self.favourable].sum(axis=1), decisions.sum(axis=1)

    def counts(self, summaries: Floats, field: str) -> Floats:
        """A field's counts by code, for one summary or a stack of them."""
        return summaries[..., self.layout.counts[field]]

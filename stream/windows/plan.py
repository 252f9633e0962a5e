"""A plan: what a reference and a model's config become. It is immutable and stored.

A summary is one vector of counts and sums, laid out by its plan. Summaries of one plan add up.
"""

import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask
from stream.config.model import ModelConfig
from stream.events.batch import Events
from stream.events.casts import category_names
from stream.windows.binning import Bins, Stored
from stream.windows.groups import Attribute, group_codes
from stream.windows.labelling import Labelling, class_code, positive_decisions
from stream.windows.layout import DECISION_STATES, EVERYONE, Layout, Sum
from stream.windows.tumbling import Tumbling, Window

STATE = "(decision state)"
_LIKELY_SHARE = 0.02


class Accepted(Stored):
    """A change that was intended. Its alerts now start from these windows; its figures still do not."""

    keys: list[tuple[str, str, str]]
    summary: list[float]


class Plan(Stored):
    config: ModelConfig
    fields: list[Bins]
    favourable: list[int]
    """The decision's bins that are good for the person."""
    positive: list[int]
    """The decision's bins that predict label 1."""
    attributes: list[Attribute] = []
    labelling: Labelling | None = None
    reference_summary: list[float] = []
    origin: str = ""
    """Where the reference came from, in words."""
    fitted_at_ms: int = 0
    quiet_ms: tuple[int, int] | None = None
    """The period of the stream that is the reference. Its windows never alert."""
    reference_windows: dict[int, int] = {}
    """The fingerprint of each window that the reference's rows fall in, by its start."""
    accepted: list[Accepted] = []
    reference_span_ms: tuple[int, int] | None = None
    centred_ranks: dict[str, list[float]] = {}
    """For the features that are watched in pairs, each code's rank in the reference less a half."""
    product_variances: list[float] = []

    def but(self, **changes: object) -> Self:
        """A copy with none of this one's cached properties."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.fields, len(self.centred_ranks), self.attributes, self.labelling)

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

    @property
    def has_label_baseline(self) -> bool:
        return bool(self.labelling and self.reference[self.layout.label_sums][Sum.ROWS])

    def is_reference(self, window: Window, summary: Floats) -> bool:
        """Whether the window is a part of the reference. Dates alone would not show that of a file."""
        if self.quiet_ms:
            return window.start_ms < self.quiet_ms[1] and self.quiet_ms[0] < window.end_ms
        known = self.reference_windows.get(window.start_ms)
        return known is not None and known == self.fingerprint(summary)

    def fingerprint(self, summary: Floats) -> int:
        counts = np.concatenate([self.counts(summary, bins.name) for bins in self.fields])
        return zlib.crc32(counts.astype("<i8").tobytes())

    def spans(self, window: Window) -> bool:
        """Whether the reference's own rows date from that window."""
        span = self.reference_span_ms
        return span is not None and window.start_ms <= span[1] and span[0] < window.end_ms

    def codes(self, events: Events) -> dict[str, Ints]:
        """Each event's code for every field, every attribute (named in brackets), and STATE."""
        codes = {bins.name: bins.codes(events) for bins in self.fields}
        codes |= {f"({name})": each for name, each in group_codes(self.attributes, events).items()}
        codes[STATE] = np.zeros(len(events), np.uint8)
        if self.config.has_classes:
            known = np.arange(self.bins["decision"].value_bins)
            states = 1 + np.isin(known, self.favourable) + 2 * np.isin(known, self.positive)
            codes[STATE] = np.append(states, [0, 0]).astype(np.uint8).take(codes["decision"])
        return codes

    def counts(self, summaries: Floats, field: str) -> Floats:
        """A field's counts by code, for one summary or a stack of them."""
        return summaries[..., self.layout.counts[field]]

    def decided(self, summaries: Floats, attribute: str = EVERYONE) -> Floats:
        """By window, group and decision state."""
        return summaries[:, self.layout.decided[attribute]].reshape(len(summaries), -1, DECISION_STATES)

    def labelled(self, summaries: Floats, attribute: str = EVERYONE) -> Floats:
        """By window, group, decision state and whether the label is positive."""
        return summaries[:, self.layout.labelled[attribute]].reshape(len(summaries), -1, DECISION_STATES, 2)

    @cached_property
    def cohort_rows(self) -> list[str]:
        """The codes that are kept of a decision until its label comes."""
        axes = [axis.field for axis in self.labelling.axes] if self.labelling else []
        decision = ["decision"] if self.config.has_classes else []
        return list(dict.fromkeys([*decision, *axes, STATE, *(f"({each.name})" for each in self.attributes)]))

    def decided_class(self, cohort_codes: Ints) -> Ints:
        """The classes start with the decision's own, so their codes agree up to the unseen ones."""
        decision = self.bins["decision"]
        assert self.labelling and decision.type == "categorical"
        known = cohort_codes[0] < min(len(decision.categories), len(self.labelling.classes))
        return np.where(known, cohort_codes[0].astype(np.intp), len(self.labelling.classes))

    @cached_property
    def unreadable_decision(self) -> int | None:
        """Where decisions are read as 0 and 1, the code of those that are neither: they predict nothing."""
        if self.config.task != "binary" or not self.config.has_classes:
            return None
        decision = self.bins["decision"]
        assert decision.type == "categorical"
        return None if positive_decisions(self.config, decision.categories) else decision.unseen

    def is_positive(self, labels: Floats) -> Mask:
        if self.config.task == "binary":
            return np.asarray(labels == 1)
        return np.isin(
            labels, class_code(pa.array(category_names(self.config.positive_labels or ()), pa.string()))
        )

    def probabilities(self, scores: Floats) -> Floats:
        return np.clip(1 - scores if self.config.score_is_inverted else scores, 0, 1)

    def likely_positive(self, codes: Mapping[str, Ints], events: int) -> Mask:
        """Those whose score is among the reference's highest."""
        if self.config.task != "binary" or not self.config.fields.score or not self.reference_summary:
            return np.zeros(events, bool)
        counts = self.counts(self.reference, "score")[:-2]
        beyond = np.cumsum(counts) if self.config.score_is_inverted else np.cumsum(counts[::-1])[::-1]
        return np.append(beyond <= _LIKELY_SHARE * counts.sum(), [False, False]).take(codes["score"])

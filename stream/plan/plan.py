"""A plan: what a reference and a model's config become. It is immutable and stored.

A summary is one vector of counts and sums, laid out by its plan. Summaries of one plan add up.
"""

import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask
from stream.config.model import ModelConfig
from stream.events.batch import Events
from stream.events.casts import category_names
from stream.plan.fields import StoredField
from stream.plan.fields.base import VALUES, Field, Stored
from stream.plan.fields.categorical import CategoricalField
from stream.plan.fields.numeric import NumericField
from stream.plan.groups import Attribute, group_codes
from stream.plan.labelling import ERROR_RANGE_SD, Labelling, class_code, positive_decisions, predictions_in
from stream.plan.layout import DECISION_STATES, EVERYONE, Layout, Sum
from stream.plan.pairs import RarePair
from stream.plan.residuals import Residuals
from stream.plan.surrogate import Surrogate
from stream.plan.tumbling import Tumbling, Window

STATE = "(decision state)"
_LIKELY_POSITIVE_SHARE = 0.02
_LARGEST_OUTPUT = 1e30  # within a 32-bit float


class Accepted(Stored):
    """A change that was intended. Its alerts now start from these windows; its figures still do not."""

    keys: list[tuple[str, str, str]]
    summary: list[float]


class Roles(NamedTuple):
    """The fields that the config gives a role. A feature has none, whatever it is called."""

    score: NumericField | None
    decision: CategoricalField | None
    """None in a regression, whose decision is a quantity."""


class Plan(Stored):
    """All that is needed to summarise a model's events and to judge the summaries."""

    config: ModelConfig
    fields: list[StoredField]
    favourable: list[int] = []
    """The decision's bins that are good for the person."""
    positive: list[int] = []
    """The decision's bins that predict label 1."""
    attributes: list[Attribute] = []
    labelling: Labelling | None = None
    part_sizes: dict[str, int] = {}
    """The parts of its summaries by name, in their order."""
    reference_summary: list[float] = []
    origin: str = ""
    """Where the reference came from, in words."""
    fitted_at_ms: int = 0
    source_file: str | None = None
    """Where its rows are, if they are not the config's own."""
    edit_of: int | None = None
    """The id of the first plan with this reference, if an edit of the config made this one."""
    refitted: list[str] = []
    """The fields whose reference is that of an accepted change."""
    quiet_ms: tuple[int, int] | None = None
    """The period of the stream that is the reference. Its windows never alert."""
    reference_windows: dict[int, int] = {}
    """The fingerprint of each window that the reference's rows fall in, by its start."""
    accepted: list[Accepted] = []
    reference_span_ms: tuple[int, int] | None = None
    centred_ranks: dict[str, list[float]] = {}
    """For the features that are watched in pairs, each code's rank in the reference less a half."""
    product_variances: list[float] = []
    rare_pairs: list[RarePair] = []
    surrogate: Surrogate | None = None
    slices: list[tuple[str, int]] = []
    """The common categories and groups, to which a change may be confined: a name in `codes`, and a code."""

    def replace(self, **changes: object) -> Self:
        """A copy with none of this one's cached properties."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self)

    @cached_property
    def reference(self) -> Floats:
        """The reference's summary, with NaN for parts that were added since."""
        return self.layout.padded(np.array(self.reference_summary))

    @cached_property
    def tumbling(self) -> Tumbling:
        return Tumbling(self.config.window_size, self.config.timezone)

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def roles(self) -> Roles:
        by_role = {column.role: self.by_name[column.name] for column in self.config.watched}
        score, decision = by_role.get("score"), by_role.get("decision")
        return Roles(
            score if isinstance(score, NumericField) else None,
            decision if isinstance(decision, CategoricalField) else None,
        )

    @cached_property
    def ranks(self) -> dict[str, Floats]:
        """`centred_ranks` as arrays."""
        return {name: np.array(ranks) for name, ranks in self.centred_ranks.items()}

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The positions in `ranks` of each pair's two features."""
        first, second = np.triu_indices(len(self.centred_ranks), 1)
        return first, second

    @cached_property
    def residuals(self) -> Residuals | None:
        """None where no feature has an effect on the output."""
        found = Residuals(self.surrogate) if self.surrogate and self.surrogate.codes else None
        return found if found and found.features else None

    @property
    def has_label_baseline(self) -> bool:
        """Whether the reference has labels, its own or those of the first mature windows."""
        return bool(self.labelling and self.label_sum(self.reference, Sum.ROWS))

    @property
    def label_units(self) -> float:
        """What a target's whole range is worth in the label's own units."""
        is_quantity = self.config.task == "regression"
        return 2 * ERROR_RANGE_SD * self.labelling.error_sd if self.labelling and is_quantity else 1

    def is_reference(self, window: Window, summary: Floats | None) -> bool:
        """Whether the window is a part of the reference. Of a file, only its summary makes that sure."""
        if self.quiet_ms:
            return window.start_ms < self.quiet_ms[1] and self.quiet_ms[0] < window.end_ms
        known = self.reference_windows.get(window.start_ms)
        return known is not None and (summary is None or known == self.fingerprint(summary))

    def fingerprint(self, summary: Floats) -> int:
        """A checksum of the fields' counts, by which a window of the reference is known again."""
        counts = np.concatenate([self.counts(summary, field.name) for field in self.fields])
        return zlib.crc32(counts.astype("<i8").tobytes())

    def spans(self, window: Window) -> bool:
        """Whether the reference's own rows date from that window."""
        span = self.reference_span_ms
        return span is not None and window.start_ms <= span[1] and span[0] < window.end_ms

    def codes(self, events: Events) -> dict[str, Ints]:
        """Each event's code for every field, every attribute (named in brackets), and STATE."""
        codes = {field.name: field.codes(events) for field in self.fields}
        codes |= {f"({name})": groups for name, groups in group_codes(self.attributes, events).items()}
        codes[STATE] = np.zeros(len(events), np.uint8)
        if decision := self.roles.decision:
            known = np.arange(decision.value_bins)
            states = 1 + np.isin(known, self.favourable) + 2 * np.isin(known, self.positive)
            codes[STATE] = np.append(states, [0, 0]).astype(np.uint8).take(codes[decision.name])
        return codes

    def outputs(self, events: Events, codes: Mapping[str, Ints]) -> Floats:
        """Each event's prediction or, in a model with none, whether its decision is favourable."""
        if self.config.prediction or not (decision := self.roles.decision):
            return predictions_in(self.config, events).clip(-_LARGEST_OUTPUT, _LARGEST_OUTPUT)
        return 1.0 * np.isin(codes[decision.name], self.favourable or [0])

    def counts(self, summaries: Floats, field: str) -> Floats:
        """A field's counts by code, for one summary or a stack of them."""
        return summaries[..., self.layout.counts[field]]

    def part(self, summaries: Floats, name: str, size: int = 1) -> Floats:
        """A family's own part of each summary; NaN if this plan is yet to be given it."""
        where = self.layout.parts.get(name)
        return summaries[..., where] if where else np.full((*summaries.shape[:-1], size), np.nan)

    def label_sum(self, summaries: Floats, which: Sum) -> Floats:
        """One of the sums over labelled rows, for one summary or a stack of them."""
        return summaries[..., self.layout.label_sums[which].start]

    def decided(self, summaries: Floats, attribute: str = EVERYONE) -> Floats:
        """By window, group and decision state."""
        return summaries[:, self.layout.decided[attribute]].reshape(len(summaries), -1, DECISION_STATES)

    def labelled(self, summaries: Floats, attribute: str = EVERYONE) -> Floats:
        """By window, group, decision state and whether the label is positive."""
        return summaries[:, self.layout.labelled[attribute]].reshape(len(summaries), -1, DECISION_STATES, 2)

    @cached_property
    def kept_codes(self) -> list[str]:
        """The codes that are kept of a decision until its label comes."""
        axes = [axis.field for axis in self.labelling.axes] if self.labelling else []
        decision = [self.roles.decision.name] if self.roles.decision else []
        groups = [f"({attribute.name})" for attribute in self.attributes]
        return list(dict.fromkeys([*decision, *axes, STATE, *groups]))

    def decided_class(self, codes: Mapping[str, Ints]) -> Ints:
        """The classes start with the decision's own, so their codes agree up to the unseen ones."""
        assert self.labelling and self.roles.decision
        decided, classes = codes[self.roles.decision.name], len(self.labelling.classes)
        is_known = decided < min(len(self.roles.decision.categories), classes)
        return np.where(is_known, decided.astype(np.intp), classes)

    @cached_property
    def unreadable_decision(self) -> int | None:
        """Where decisions are read as 0 and 1, the code of those that are neither: they predict nothing."""
        if self.config.task != "binary" or not (decision := self.roles.decision):
            return None
        return None if positive_decisions(self.config, decision.categories) else decision.unseen

    def is_positive(self, labels: Floats) -> Mask:
        """Which labels are 1 or, with several classes, among those that the config calls positive."""
        if self.config.task == "binary":
            return np.asarray(labels == 1)
        positive = pa.array(category_names(self.config.positive_labels or ()), pa.string())
        return np.isin(labels, class_code(positive))

    def probabilities(self, scores: Floats) -> Floats:
        """The scores as chances in [0, 1], turned round where the config says they are inverted."""
        return np.clip(1 - scores if self.config.score_is_inverted else scores, 0, 1)

    def likely_positive(self, codes: Mapping[str, Ints], events: int) -> Mask:
        """Those whose score is among the reference's highest."""
        if self.config.task != "binary" or not (score := self.roles.score) or not self.reference_summary:
            return np.zeros(events, bool)
        counts = self.counts(self.reference, score.name)[VALUES]
        beyond = np.cumsum(counts) if self.config.score_is_inverted else np.cumsum(counts[::-1])[::-1]
        is_likely = beyond <= _LIKELY_POSITIVE_SHARE * counts.sum()
        return np.append(is_likely, [False, False]).take(codes[score.name])


def storable(summary: Floats) -> list[float]:
    """A sum that overflowed becomes the largest float. A part that is lacking stays NaN."""
    return list(np.nan_to_num(summary, nan=np.nan).tolist())

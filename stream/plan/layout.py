"""Where each named part lies in a summary, which is one vector of counts and sums.

The plan stores its parts' names and sizes, and a part that it lacks is added at the end. So no stored summary
depends on this file's order. A part is NaN in a summary that was made without it.
"""

from enum import StrEnum, auto
from typing import TYPE_CHECKING

import numpy as np

from detectors.arrays import Floats, Mask

if TYPE_CHECKING:
    from stream.plan.plan import Plan

EVENTS = 0
"""Every summary starts with its number of events."""
SKIPPED = "skipped"
"""The part that counts the events which the model's `where` left out."""
EVERYONE = ""
DECISION_STATES = 5
"""0 is no decision. The rest are 1, plus 1 if it is favourable, plus 2 if it predicts label 1."""
OF_LABELS = "labels."
"""Starts the name of each part that comes from labels."""


class Sum(StrEnum):
    """Sums over labelled rows. A residual is the target less what the model predicted."""

    ROWS = auto()
    SQUARED_WEIGHT = auto()
    TARGET = auto()
    SQUARED_RESIDUAL = auto()
    SCORED = auto()
    ERROR = auto()
    SQUARED_ERROR = auto()
    CLIPPED_ERROR = auto()
    FOURTH_POWER = auto()
    HIGH = auto()


class Layout:
    """The attributes are the parts that several families of metrics share."""

    def __init__(self, plan: Plan) -> None:
        self.size = 0
        self.parts: dict[str, slice] = {}
        self.shared: set[str] = set()
        for name, size in {"events": 1, **plan.part_sizes}.items():
            self._append(name, size)
        part, fields, labelling = self._shared, plan.fields, plan.labelling
        part("events", 1)
        self.counts = {field.name: part(f"counts:{field.name}", field.value_bins + 2) for field in fields}
        self.sums = {field.name: part(f"sum:{field.name}", 1).start for field in fields if field.is_ordered}
        cells = {EVERYONE: DECISION_STATES}
        cells |= {attribute.name: len(attribute.groups) * DECISION_STATES for attribute in plan.attributes}
        self.decided = {name: part(f"decided:{name}", size) for name, size in cells.items()}
        """By group and decision state."""
        self.eligible = part("eligible", 1).start
        """The events that can get a label."""
        if labelling:
            score, classes = plan.roles.score, len(labelling.classes)
            self.label_sums = {which: part(f"labels.{which}", 1) for which in Sum}
            self.labelled = {name: part(f"labels.by_group:{name}", 2 * size) for name, size in cells.items()}
            """By group, decision state and whether the label is positive."""
            self.labels_by_score = part("labels.by_score", 2 * (score.value_bins + 2) if score else 0)
            self.miscoded = part("labels.miscoded", 0 if classes else 1)
            self.confusion = part("labels.confusion", (classes + 1) ** 2 if classes else 0)
            """By decision and label, with a last class for all others."""
            self.axes = {
                axis.field: (
                    part(f"labels.rows:{axis.field}", 2 * axis.size),
                    part(f"labels.residuals:{axis.field}", 2 * axis.size),
                )
                for axis in labelling.axes
            }
            """Rows and residuals, by half of the ids and bin."""
            self.measured = part("labels.measured", labelling.leading.size)
            self.losses = part("labels.losses", labelling.leading.size)
        self.sizes = {name: where.stop - where.start for name, where in self.parts.items()}
        is_of_labels = [name.startswith(OF_LABELS) for name in self.sizes]
        self.of_labels: Mask = np.repeat(is_of_labels, [*self.sizes.values()])

    def padded(self, summary: Floats) -> Floats:
        """A summary that may be from before the last parts were added."""
        lacking = self.size - len(summary)
        return np.append(summary, np.full(lacking, np.nan)) if lacking else summary

    def _shared(self, name: str, size: int) -> slice:
        self.shared.add(name)
        if name not in self.parts:
            self._append(name, size)
        where = self.parts[name]
        return slice(where.start, where.start + size)

    def _append(self, name: str, size: int) -> None:
        self.parts[name] = slice(self.size, self.size + size)
        self.size += size

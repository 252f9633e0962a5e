"""Where each figure lies in a summary, which is one vector of counts and sums.

Stored summaries depend on this order: only add to it what older plans do not have.
"""

from enum import IntEnum
from math import comb

from stream.windows.binning import Bins
from stream.windows.groups import Attribute
from stream.windows.labelling import Labelling

EVENTS = 0
EVERYONE = ""
DECISION_STATES = 5
"""0 is no decision. The rest are 1, plus 1 if it is favourable, plus 2 if it predicts label 1."""


class Sum(IntEnum):
    """Sums over labelled rows. A surprise is the target less what the model foresaw."""

    ROWS = 0
    SQUARED_WEIGHT = 1
    TARGET = 2
    SQUARED_SURPRISE = 3
    SCORED = 4
    ERROR = 5
    SQUARED_ERROR = 6
    CLIPPED_ERROR = 7
    FOURTH_POWER = 8
    HIGH = 9


class Layout:
    def __init__(
        self, fields: list[Bins], paired: int, attributes: list[Attribute], labelling: Labelling | None
    ):
        self.size = EVENTS + 1
        self.counts = {bins.name: self._next(bins.value_bins + 2) for bins in fields}
        self.sums = {bins.name: self._next(1).start for bins in fields if bins.type == "numeric"}
        self.products = self._next(comb(paired, 2))
        groups = {EVERYONE: 1, **{attribute.name: len(attribute.groups) for attribute in attributes}}
        self.decided = {name: self._next(size * DECISION_STATES) for name, size in groups.items()}
        """By group and decision state."""
        self.eligible = self._next(1).start
        """The events that can get a label."""
        self.labels = slice(self.size, None)
        """All that follows comes from labels."""
        if labelling:
            self.label_sums = self._next(len(Sum))
            self.labelled = {name: self._next(size * DECISION_STATES * 2) for name, size in groups.items()}
            """By group, decision state and whether the label is positive."""
            self.labels_by_score = self._next(
                sum(2 * (bins.value_bins + 2) for bins in fields if bins.name == "score")
            )
            self.confusion = self._next((len(labelling.classes) + 1) ** 2)
            """By decision and label, with a last class for all others. A binary model has only that one."""
            self.axes = [(self._next(2 * axis.size), self._next(2 * axis.size)) for axis in labelling.axes]
            """Rows and surprises, by half of the ids and bin."""
            self.measured = self._next(labelling.axes[0].size)
            self.losses = self._next(labelling.axes[0].size)
            self.interactions = self._next(comb(len(labelling.paired), 2))

    def _next(self, length: int) -> slice:
        self.size += length
        return slice(self.size - length, self.size)

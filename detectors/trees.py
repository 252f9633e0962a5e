"""Boosted trees over bin codes. They are kept and evaluated as plain arrays, and `boosting` fits them.

A tree has at most eight leaves, so one byte says which of them a code can reach. The AND of a row's bytes
leaves one bit, which is its leaf. All trees are evaluated at once, with one lookup for each field.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints

LEAVES = 8
UNIT = 4096
"""Values are whole numbers of one over this, so that their sums are exact in any order."""
_BLOCK_ROWS = 2048  # keeps the work in the processor's cache


Link = Literal["logit", "log"]
"""For a target of 0 or 1, and for a size. Trees add up on that scale."""


@dataclass(frozen=True)
class Trees:
    """A sum of trees, over a start that depends on one field."""

    leading: str
    start: Ints
    """By the leading field's code."""
    reach: Mapping[str, NDArray[np.uint8]]
    """For each field that a tree splits on, by code and tree."""
    leaves: Ints
    """By tree and leaf."""

    @cached_property
    def _by_bit(self) -> Ints:
        table = np.zeros((len(self.leaves), 2**LEAVES), np.int32)
        table[:, 2 ** np.arange(LEAVES)] = self.leaves
        return table

    def predict(self, codes: Mapping[str, Ints]) -> Floats:
        """For each row."""
        total = self.start.take(codes[self.leading])
        for first in range(0, len(total) if len(self.leaves) else 0, _BLOCK_ROWS):
            block = slice(first, first + _BLOCK_ROWS)
            reached, *others = (table.take(codes[name][block], axis=0) for name, table in self.reach.items())
            for other in others:
                reached &= other
            cells = reached + np.arange(0, self._by_bit.size, 2**LEAVES)
            total[block] += np.einsum("ij->i", self._by_bit.take(cells, mode="wrap"))
        return np.asarray(total / UNIT)


def mean_of(sums: Floats, link: Link) -> Floats:
    """The target that is expected for those sums of trees."""
    return np.asarray(scipy.special.expit(sums) if link == "logit" else np.exp(sums))

"""Streams of real sentences, in a tenth of which a new topic begins. driftgauge and its peer share these."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet

FOLDER = Path(__file__).parents[2] / ".cache" / "tables"
CORPORA = {"definitions": "tuned", "quotations": "untouched"}
WINDOWS, REFERENCE_ROWS, CASES, RUN = (200, 1000), 2000, range(6), 100
_USUAL_TOPICS, _FEWEST_TEXTS, _SHARE = 8, 300, 0.1


@cache
def corpus(name: str) -> pa.Table:
    return pyarrow.parquet.read_table(FOLDER / f"{name}.parquet").combine_chunks()


class Case(NamedTuple):
    """All are positions in the corpus."""

    usual: np.ndarray
    new: np.ndarray
    reference: np.ndarray

    @classmethod
    def of(cls, name: str, number: int) -> Self:
        random, topics = np.random.default_rng(number), np.array(corpus(name)["topic"].to_pylist())
        names, counts = np.unique(topics, return_counts=True)
        new, *usual = random.permutation(names[counts >= _FEWEST_TEXTS])[: _USUAL_TOPICS + 1]
        rows = np.flatnonzero(np.isin(topics, usual))
        return cls(rows, np.flatnonzero(topics == new), random.choice(rows, REFERENCE_ROWS))

    def draw(self, random: np.random.Generator, shape, is_changed: bool) -> np.ndarray:
        is_new = random.random(shape) < _SHARE * is_changed
        return np.where(is_new, random.choice(self.new, shape), random.choice(self.usual, shape))

"""Free text, watched by its length, its new words, its characters and its subject. No word is kept."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints
from detectors.regions import Matrix, Regions
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.events.batch import Events
from stream.events.nested import lengths, owners, places, starts
from stream.events.vectors import TEXT_FIGURES, WORD_SLOTS
from stream.plan.fields.faceted import CellSet, FacetedField, StoredRegions
from stream.wording import percent

_LENGTHS = (0.1, 0.5, 0.9)
_NEWNESS = (0.5, 0.85)
_UNUSUAL = 0.95  # the quantile past which a text has many symbols, or many letters beyond ASCII
_LEAST_UNUSUAL = 0.05
_SUBJECTS = 7
_SKETCH = 64
_FEWEST_TEXTS = 3  # in a half of the reference, for a word to be known. One person's name is in fewer.
_MOST_TEXTS = 40_000
_BLOCK_ROWS = 16_384


class TextField(FacetedField):
    """As in `Regions`, a text is set against the words of the half of the reference that it is not in."""

    type: Literal["text"] = "text"
    known: bytes
    """By half and slot, a bit for whether the slot's words are known."""
    lengths: list[float] = []
    newness: list[float] = []
    unusual: list[float] = []
    subjects: StoredRegions | None = None

    @classmethod
    def fit(cls, model: ModelConfig, column: Column, reference: Events) -> Self | None:
        if not len(texts := _Texts(reference.vectors[column.name].drop_null())):
            return None
        if len(texts) > _MOST_TEXTS:
            texts = _Texts(texts.values.take(np.argsort(texts.hashes, kind="stable")[:_MOST_TEXTS]))
        seen = np.bincount((1 - texts.half[texts.row]) * WORD_SLOTS + texts.slots, minlength=2 * WORD_SLOTS)
        bare = cls(name=column.name, known=np.packbits(seen >= _FEWEST_TEXTS).tobytes())
        newness, sketch = bare._read(texts)
        return bare.model_copy(
            update={
                "lengths": np.unique(np.quantile(texts.figures[0], _LENGTHS, method="lower")).tolist(),
                "newness": np.unique(np.quantile(newness, _NEWNESS, method="lower")).tolist(),
                "unusual": np.maximum(
                    np.quantile(texts.figures[1:], _UNUSUAL, axis=1), _LEAST_UNUSUAL
                ).tolist(),
                "subjects": StoredRegions.of(Regions.fit(sketch, _SUBJECTS)),
            }
        )

    @property
    def facets(self) -> tuple[int, ...]:
        return len(self.lengths) + 1, len(self.newness) + 1, 3, self.subjects.count if self.subjects else 1

    @cached_property
    def psi_starts(self) -> Ints:
        return np.arange(0, self.value_bins + 1, self.facets[2] * self.facets[3])

    def codes(self, events: Events) -> Ints:
        assert self.subjects
        values = events.vectors[self.name]
        parts: list[Ints] = [np.zeros(0, np.uint8)]
        for block in (values[at : at + _BLOCK_ROWS] for at in range(0, len(values), _BLOCK_ROWS)):
            texts, is_missing = _Texts(block.drop_null()), lengths(block) == 0
            (length, symbols, beyond_ascii), (newness, sketch) = texts.figures, self._read(texts)
            levels = (
                np.searchsorted(self.lengths, length),
                np.searchsorted(self.newness, newness),
                np.select([beyond_ascii > self.unusual[1], symbols > self.unusual[0]], [2, 1], 0),
                self.subjects.regions.place(sketch)[0],
            )
            parts.append(self.with_absent(np.ravel_multi_index(levels, self.facets), is_missing, ~is_missing))
        return np.concatenate(parts)

    def _read(self, texts: _Texts) -> tuple[Floats, Matrix]:
        """Each text's share of new words, and its words as a vector of length 1."""
        is_known = np.unpackbits(np.frombuffer(self.known, np.uint8)).take(
            texts.half[texts.row] * WORD_SLOTS + texts.slots
        )
        words = np.bincount(texts.row, minlength=len(texts))
        newness = 1 - np.bincount(texts.row, is_known, len(texts)) / np.maximum(words, 1)
        signs = 1 - 2 * (texts.slots // _SKETCH % 2)
        sketch = np.bincount(
            texts.row * _SKETCH + texts.slots % _SKETCH, signs, len(texts) * _SKETCH
        ).reshape(-1, _SKETCH)
        return newness, (sketch / np.sqrt(np.maximum(words, 1))[:, None]).astype(np.float32)

    @cached_property
    def cell_sets(self) -> list[CellSet]:
        length, newness, characters, subject = self.levels
        sets = [
            CellSet(f"has over {cut:,.0f} characters", length > at, 1) for at, cut in enumerate(self.lengths)
        ]
        sets += [CellSet(f"has {self.lengths[0]:,.0f} characters or fewer", length == 0, 0.01)]
        sets += [
            CellSet(f"has {_share_of_words(cut)} that the reference lacks", newness > at, 2)
            for at, cut in enumerate(self.newness)
        ]
        sets += [
            CellSet("has many digits and symbols", characters == 1, 1),
            CellSet("has many letters beyond ASCII", characters == 2, 1),
        ]
        subjects = self.facets[3]
        return sets + [
            CellSet(f"is worded like group {at + 1} of the reference's {subjects}", subject == at, 0.5)
            for at in range(subjects if subjects > 1 else 0)
        ]

    def psi_labels(self) -> list[str]:
        sizes = [*(f"to {cut:,.0f}" for cut in self.lengths), f"over {self.lengths[-1]:,.0f}"]
        newness = ["few", "some", "many"] if len(self.newness) > 1 else ["few", "many"]
        return [*(f"{size} characters, {new} new words" for size in sizes for new in newness), "(missing)"]

    def outline(self, counts: Floats, mean: float) -> str:
        return f"text; lengths cut at {', '.join(f'{cut:,.0f}' for cut in self.lengths)} characters"


class _Texts:
    """Some texts' summaries, none of them null."""

    def __init__(self, values: pa.Array) -> None:
        self.values, sizes, items = values, lengths(values), values.flatten().to_numpy()
        is_word = places(sizes) >= TEXT_FIGURES
        self.figures = items[starts(sizes) + np.arange(TEXT_FIGURES)[:, None]].astype(float)
        self.row, self.slots = owners(sizes)[is_word], items[is_word].astype(np.intp)
        self.hashes = np.bincount(self.row, self.slots, len(sizes)).astype(np.intp) * 40_503 % 65_521
        self.half = self.hashes % 2

    def __len__(self) -> int:
        return len(self.values)


def _share_of_words(cut: float) -> str:
    return f"over {percent(cut)} of words" if cut else "words"

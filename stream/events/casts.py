"""Casting by declared type, under the same rules for messages and files.

A bad value spoils its field, never its event: among numbers NaN is missing and infinity is invalid.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Floats, Ints, Mask
from stream.events.sql import compute, flags

_NUMBER_FROM_TEXT = """
    coalesce(
        TRY_CAST(v AS DOUBLE),
        CASE WHEN v IS NULL OR lower(trim(v)) IN ('', '-', 'na', 'n/a', '#n/a', '<na>', 'null', 'none')
                  THEN 'nan'
             WHEN lower(trim(v)) = 'true' THEN '1'
             WHEN lower(trim(v)) = 'false' THEN '0'
             ELSE 'inf' END::DOUBLE)"""
_LARGEST_WHOLE = 2.0**63


@dataclass(frozen=True)
class Categories:
    """Each event's category, as an index into `labels`. A null label is a missing value."""

    indices: Ints
    labels: pa.Array

    def __getitem__(self, rows: Mask | Ints) -> "Categories":
        return Categories(self.indices[rows], self.labels)

    @classmethod
    def join(cls, parts: Sequence["Categories"]) -> "Categories":
        starts = np.cumsum([0, *(len(part.labels) for part in parts[:-1])])
        indices = np.concatenate([part.indices + start for part, start in zip(parts, starts, strict=True)])
        return cls(indices, pa.concat_arrays([part.labels for part in parts]))

    def compact(self) -> "Categories":
        """With only the labels in use, each once."""
        return to_categories(self.labels.take(self.indices))

    def counts(self) -> dict[str, int]:
        """The events in each category, commonest first."""
        counted = pa.table({"label": self.labels, "n": np.bincount(self.indices, minlength=len(self.labels))})
        totals = counted.drop_null().group_by("label", use_threads=False).aggregate([("n", "sum")])
        totals = totals.sort_by([("n_sum", "descending"), ("label", "ascending")])
        totals = totals.filter(pc.greater(totals["n_sum"], 0))
        return dict(zip(totals["label"].to_pylist(), totals["n_sum"].to_pylist(), strict=True))

    def positions(self, known: pa.Array, unseen: int, missing: int) -> Ints:
        """For each label, its position in `known`, or one of the two given codes."""
        found = pc.index_in(self.labels, known).fill_null(unseen).to_numpy()
        return np.where(flags(self.labels.is_null()), missing, found) if self.labels.null_count else found


def to_numbers(raw: pa.Array) -> Floats:
    """
    >>> to_numbers(pa.array(["1.5", " 2 ", "true", "", None, "abc"])).tolist()
    [1.5, 2.0, 1.0, nan, nan, inf]
    """
    if pa.types.is_float64(raw.type) or pa.types.is_integer(raw.type) or pa.types.is_boolean(raw.type):
        return np.asarray(raw.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    # Decimals and 32-bit floats go by way of text too, so that 0.1 is the 0.1 of a JSON event.
    text = to_text(raw)
    try:
        return to_numbers(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return to_numbers(compute(_NUMBER_FROM_TEXT, text))


def to_categories(raw: pa.Array) -> Categories:
    """`2`, `2.0` and `"2"` are one category, and so are `True` and `true`; `01` and `1` are two."""
    if pa.types.is_dictionary(raw.type):
        raw = raw.dictionary_decode()
    if pa.types.is_nested(raw.type) or pa.types.is_null(raw.type):
        raw = to_text(raw)
    encoded = raw.dictionary_encode(null_encoding="encode")
    return Categories(encoded.indices.to_numpy(), one_spelling(to_text(encoded.dictionary)))


def category_names(values: Sequence[str]) -> list[str]:
    """Categories written in the config, spelt as events' categories are."""
    return [name or "" for name in one_spelling(pa.array(values, pa.string())).to_pylist()]


def among(values: Categories, wanted: Sequence[str]) -> Mask:
    return flags(pc.is_in(values.labels, _spelt(*wanted))).take(values.indices)


@cache
def _spelt(*names: str) -> pa.Array:
    return pa.array(category_names(names), pa.string())


def to_text(raw: pa.Array) -> pa.Array:
    if pa.types.is_nested(raw.type):
        return compute("to_json(v)::VARCHAR", raw)
    text = raw.cast(pa.string())
    if pa.types.is_float64(raw.type):
        # Arrow would write a large whole number with an exponent.
        is_whole = pc.and_(pc.equal(raw, pc.floor(raw)), pc.less(pc.abs(raw), _LARGEST_WHOLE))
        return pc.if_else(is_whole, raw.cast(pa.int64(), safe=False).cast(pa.string()), text)
    return text


def one_spelling(labels: pa.Array, booleans: bool = True) -> pa.Array:
    labels = pc.utf8_trim_whitespace(labels)
    # An accent may be its own character, or part of the letter.
    if not pc.all(pc.string_is_ascii(labels)).as_py():
        labels = pa.array(
            [each and unicodedata.normalize("NFC", each) for each in labels.to_pylist()], pa.string()
        )
    if pc.any(pc.match_substring(labels, ".0")).as_py():  # a pattern is compiled at every call
        labels = pc.replace_substring_regex(labels, r"^(-?(?:0|[1-9]\d*))\.0+(?:[eE]\+?0+)?$", r"\1")
    if booleans:
        lower = pc.utf8_lower(labels)
        labels = pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, labels)
    return pc.if_else(pc.is_in(labels, pa.array(["", "NaN", "nan"])), None, labels)

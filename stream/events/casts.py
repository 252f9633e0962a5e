"""Casting by declared type, under the same rules for messages and files.

A bad value spoils its field, never its event: among numbers NaN is missing and infinity is invalid.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Floats, Ints, Mask
from detectors.values import simplified, to_floats, to_text
from stream.events.decimals import from_object
from stream.events.sql import compute, flags

_NUMBER_FROM_TEXT = r"""
    coalesce(
        TRY_CAST(v AS DOUBLE),
        -- A duration, as pandas writes it to CSV and to JSON.
        CASE WHEN regexp_full_match(v, '-?\d+ days( \+?[\d:.]+)?|P-?\d+DT\d+H\d+M[\d.]+S')
        THEN epoch(TRY_CAST(
            regexp_replace(replace(v, '+', ''), 'P(.+)DT(.+)H(.+)M(.+)S',
                           '\1 days \2 hours \3 minutes \4 seconds') AS INTERVAL
        )) END,
        CASE WHEN v IS NULL OR lower(trim(v)) IN ('', '-', 'na', 'n/a', '#n/a', '<na>', 'null', 'none',
                                                 'nat', '\n')
                  THEN 'nan'
             WHEN lower(trim(v)) = 'true' THEN '1'
             WHEN lower(trim(v)) = 'false' THEN '0'
             ELSE 'inf' END::DOUBLE)"""
TRUE = ("1", "true")
FALSE = ("0", "false")
NO_VALUE = ("NA", "N/A", "<NA>", "NaT", "NULL", "null", "None", "\\N")
"""How R, pandas and databases write a missing value. Each is one, unless the reference has that category."""
NAN_SPELLINGS = ("", "NaN", "nan")
_TWINS = dict((TRUE, FALSE, TRUE[::-1], FALSE[::-1]))
_FRACTION = r"^-?(0|[1-9]\d*)(\.\d+(e[-+]?\d+)?|e-\d+)$"
_ROUND_NUMBER = r"^-?[1-9](\.\d+)?e\+(0[5-9]|1[0-4])$"  # R writes 100000 as 1e+05
_TIME = r"^(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)?$"
_TRAILING_ZEROS_AND_UTC = r"(\.\d*[1-9])0*(Z|\+00:00)?$|(\.0+)?(Z|\+00:00)?$"
_HAS_OTHER_SPELLINGS = f"^(true|false)$|{_FRACTION}|{_TIME}"


@dataclass(frozen=True)
class Categories:
    """Each event's category, as an index into `labels`. A null label is a missing value."""

    indices: Ints
    labels: pa.Array

    def __getitem__(self, rows: Mask | Ints) -> Categories:
        return Categories(self.indices[rows], self.labels)

    @classmethod
    def join(cls, parts: Sequence[Categories]) -> Categories:
        """The parts end to end. A label may then occur more than once in `labels`."""
        starts = np.cumsum([0, *(len(part.labels) for part in parts[:-1])])
        indices = np.concatenate([part.indices + start for part, start in zip(parts, starts, strict=True)])
        return cls(indices, pa.concat_arrays([part.labels for part in parts]))

    def compact(self) -> Categories:
        """With only the labels in use, each once."""
        return to_categories(self.labels.take(self.indices))

    def counts(self) -> dict[str, int]:
        """The events in each category, commonest first."""
        counted = pa.table({"label": self.labels, "n": np.bincount(self.indices, minlength=len(self.labels))})
        totals = counted.drop_null().group_by("label", use_threads=False).aggregate([("n", "sum")])
        totals = totals.sort_by([("n_sum", "descending"), ("label", "ascending")])
        totals = totals.filter(pc.greater(totals["n_sum"], 0))
        counts = dict(zip(totals["label"].to_pylist(), totals["n_sum"].to_pylist(), strict=True))
        for digit, word in (TRUE, FALSE):
            if digit in counts and word in counts:
                counts[digit] += counts.pop(word)
        return counts

    def positions(self, known: pa.Array, unseen: int, missing: int) -> Ints:
        """For each label, its position in `known`, or one of the two given codes."""
        found = pc.index_in(self.labels, known)
        if found.null_count > self.labels.null_count:
            found = pc.coalesce(found, pc.index_in(by_value(self.labels), by_value(known)))
        if not found.null_count:
            return np.asarray(found.to_numpy())
        is_missing = flags(self.labels.is_null()) | flags(pc.is_in(self.labels, _spelt(*NO_VALUE)))
        return np.where(flags(found.is_valid()), found.fill_null(0), np.where(is_missing, missing, unseen))


def to_numbers(raw: pa.Array) -> Floats:
    """Reads any column as floats, with NaN for a missing value and infinity for an invalid one.

    >>> to_numbers(pa.array(["1.5", " 2 ", "true", "", None, "abc"])).tolist()
    [1.5, 2.0, 1.0, nan, nan, inf]
    """
    try:
        return to_floats(raw)
    except pa.ArrowInvalid:
        text = to_text(raw)
    numbers = to_floats(compute(_NUMBER_FROM_TEXT, text))
    if (is_object := flags(pc.starts_with(text, "{"))).any():
        numbers = numbers.copy()
        numbers[is_object] = list(map(_object_as_number, text.filter(is_object).to_pylist()))
    return numbers


def _object_as_number(text: str) -> float:
    try:
        number = from_object(json.loads(text))
    except ValueError, RecursionError:
        return np.inf
    return np.inf if number is None else number


def to_categories(raw: pa.Array) -> Categories:
    """`2`, `2.0` and `"2"` are one category, and so are `True`, `true` and `1`; `01` and `1` are two."""
    encoded = simplified(raw).dictionary_encode(null_encoding="encode")
    return Categories(encoded.indices.to_numpy(), one_spelling(to_text(encoded.dictionary)))


def category_names(values: Sequence[str]) -> list[str]:
    """Categories written in the config, spelt as events' categories are."""
    return [name or "" for name in one_spelling(pa.array(values, pa.string())).to_pylist()]


def among(values: Categories, wanted: Sequence[str]) -> Mask:
    """Which events are in one of the wanted categories, counting `1` and `true` as the same."""
    return flags(pc.is_in(values.labels, _spelt(*wanted))).take(values.indices)


@cache
def _spelt(*names: str) -> pa.Array:
    return pa.array(with_twins(category_names(names)), pa.string())


def with_twins(names: Collection[str]) -> list[str]:
    """The names, then `true` for `1`, `0` for `false`, and so on."""
    return [*names, *(_TWINS[name] for name in names if name in _TWINS)]


def by_value(labels: pa.Array) -> pa.Array:
    """One spelling for all that store the same value. People are shown the reference's own.

    >>> by_value(pa.array(["true", "0.10000000149011612", "0.10", "2026-01-01T00:00:00Z", "01"])).to_pylist()
    ['1', '0.1', '0.1', '2026-01-01', '01']
    """
    labels = _without_exponents(labels)
    odd = pc.match_substring_regex(labels, _HAS_OTHER_SPELLINGS).fill_null(False)
    respelt = pa.array(map(_value_of, labels.filter(odd).to_pylist()), pa.string())
    return pc.replace_with_mask(labels, odd, respelt) if len(respelt) else labels


def _value_of(label: str) -> str:
    if re.match(_FRACTION, label):
        with np.errstate(over="ignore"):
            return str(np.float32(label))
    clock = re.sub(_TRAILING_ZEROS_AND_UTC, r"\1", label.replace("T", " "), count=1)
    return _TWINS.get(label) or clock.removesuffix(" 00:00:00")


def _without_exponents(labels: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring(labels, "e+")).as_py():
        return labels
    is_round = pc.match_substring_regex(labels, _ROUND_NUMBER).fill_null(False)
    return pc.replace_with_mask(labels, is_round, to_text(labels.filter(is_round).cast(pa.float64())))


def one_spelling(labels: pa.Array, booleans: bool = True) -> pa.Array:
    """Normalises spaces, accents, `2.0` and the case of booleans. Empty text and NaN become null."""
    labels = _without_exponents(pc.utf8_trim_whitespace(labels))
    # An accent may be its own character, or part of the letter.
    if not pc.all(pc.string_is_ascii(labels)).as_py():
        composed = [label and unicodedata.normalize("NFC", label) for label in labels.to_pylist()]
        labels = pa.array(composed, pa.string())
    if pc.any(pc.match_substring(labels, ".0")).as_py():  # a pattern is compiled at every call
        labels = pc.replace_substring_regex(labels, r"^(-?(?:0|[1-9]\d*))\.0+(?:[eE]\+?0+)?$", r"\1")
    if booleans:
        lower = pc.utf8_lower(labels)
        labels = pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, labels)
    return pc.if_else(pc.is_in(labels, pa.array(NAN_SPELLINGS)), None, labels)

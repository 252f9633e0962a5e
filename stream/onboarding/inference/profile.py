"""What one column holds, judged by its values and its name."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Floats, Ints, Mask
from detectors.values import to_text
from stream.errors import InputError
from stream.events.casts import Categories, to_categories, to_numbers
from stream.events.sql import flags
from stream.events.times import EARLIEST_MS, to_times
from stream.events.vectors import VECTORS
from stream.sources.files.spelling import DateSpelling, NumberSpelling

Kind = Literal["numeric", "categorical", "time", "id", "index", "text", "vector", "list", "empty"]
_MIN_READABLE_SHARE = 0.9  # of a column's values, for it to count as numbers or as epochs
_MAX_CODES = 5  # whole numbers with no more distinct values than this are taken for codes
_MAX_CATEGORIES = 2000
_ID_WORDS = {"id", "uuid", "guid", "key", "ssn", "phone", "email", "iban"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "mcc", "type", "category", "class", "status", "version"}
_COUNT_WORDS = {"n", "num", "number", "count", "total", "amount", "age", "since", "rate", "score"}
_AMOUNT_WORDS = {"amount", "amt", "price", "cost", "income", "salary", "balance", "value", "total", "revenue"}
_SERIAL_WORDS = {"row", "index", "idx", "serial", "seq", "sequence", "offset", "no", "number"}
# What pandas, R and Spark call the row labels that they saved without a name.
_UNNAMED_INDEX = re.compile(r"column 1|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1|row\.?names")
_MIN_SERIAL_DENSITY = 0.05  # a test split keeps about a fifth of a table's row numbers
_MIN_EXPECTED_REPEATS = 7  # where chance would give so many, seeing none has a probability of 0.001
TIME_WORDS = {"timestamp", "ts", "time", "datetime", "date", "at", "epoch"}
_DATE_LIKE = r"^\s*(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}|[A-Za-z]{3,9} \d{1,2},? \d{4})"
_YEAR_1990_MS = 631_152_000_000
_YEAR_2100_MS = 4_102_444_800_000


def words_of(name: str) -> list[str]:
    """Splits a name into lower-case words, at punctuation and at camel case.

    >>> words_of("applicantID_2"), words_of("Credit Amount")
    (['applicant', 'id', '2'], ['credit', 'amount'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()) or [""]


@dataclass(frozen=True, eq=False)
class Profile:
    """One sampled column, with the readings of it that inference needs, each worked out once."""

    path: str
    values: pa.Array
    weight: float = 1
    """How many of the source's rows each of these stands for."""
    was_index: bool = False
    dotted: Collection[str] = ()
    """The names that have a dot in them, which parts nothing."""

    @cached_property
    def leaf(self) -> str:
        """Its own name, without the objects that it lies in."""
        whole = (name for name in self.dotted if f".{self.path}".endswith(f".{name}"))
        return max(whole, key=len, default=self.path.rpartition(".")[2] or self.path)

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.leaf)

    @cached_property
    def categories(self) -> Categories:
        return to_categories(self.values)

    @cached_property
    def counts(self) -> dict[str, int]:
        return self.categories.counts()

    @cached_property
    def present(self) -> Mask:
        if pa.types.is_nested(self.values.type):
            return flags(self.values.is_valid())
        if self.is_number:
            return np.isfinite(self.numbers)
        return flags(self.categories.labels.is_valid()).take(self.categories.indices)

    @cached_property
    def numbers(self) -> Floats:
        kind = self.values.type
        if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_time(kind):
            return to_numbers(self.values)
        respelt = NumberSpelling(",").read(pa.table({"v": to_text(self.categories.labels)}), ["v"])["v"]
        return to_numbers(respelt.combine_chunks()).take(self.categories.indices)

    @cached_property
    def is_number(self) -> bool:
        if pa.types.is_nested(self.values.type):
            return False
        return bool(np.isfinite(self.numbers).sum() > _MIN_READABLE_SHARE * np.sum(~np.isnan(self.numbers)))

    @cached_property
    def is_whole(self) -> bool:
        return self.is_number and not np.any(self.numbers[self.present] % 1)

    @cached_property
    def times_ms(self) -> Ints | None:
        """None where the dates could be day first or month first."""
        try:
            return to_times(DateSpelling().read(self.values), "UTC")
        except InputError:
            return None

    @cached_property
    def kind(self) -> Kind:
        if pa.types.is_nested(self.values.type):
            return "vector" if self.values.type == VECTORS else "list"
        if not self.present.any():
            return "empty"
        if self._is_time():
            return "time"
        if _UNNAMED_INDEX.fullmatch(self.path) or (self.was_index and self._is_unique()):
            return "index"
        if self.is_number and not self._is_code():
            return "id" if self._counts_rows() else "numeric"
        distinct, rows = len(self.counts), sum(self.counts.values())
        is_varied = distinct > _MAX_CATEGORIES or distinct > max(rows / 2, 10)
        if np.mean([label.count(" ") for label in self.counts]) >= 3 and (is_varied or distinct > 100):
            return "text"
        return "id" if is_varied or (self.words[-1] in _ID_WORDS and distinct > 100) else "categorical"

    def is_usable_in(self, rows: Mask | slice) -> bool:
        """Whether a reference could be fitted to those rows."""
        invalid = np.isinf(self.numbers[rows]).sum() if self.is_number else 0
        return bool(self.present[rows].sum() > 4 * invalid)

    def _is_time(self) -> bool:
        if pa.types.is_timestamp(self.values.type) or pa.types.is_date(self.values.type):
            return True
        if self.is_number:
            if not TIME_WORDS.intersection(self.words) or self.times_ms is None:
                return False
            # A duration in seconds, read as days, would pass for a spreadsheet's date.
            if np.nanmax(self.numbers) < 1e5 and self.words[-1] == "time" and self.is_whole:
                return False
            recent = (self.times_ms > _YEAR_1990_MS) & (self.times_ms < _YEAR_2100_MS)
            return bool(recent.sum() > _MIN_READABLE_SHARE * self.present.sum())
        if pc.mean(pc.match_substring_regex(self.categories.labels, _DATE_LIKE)).as_py() < 0.5:
            return False
        return self.times_ms is None or bool(np.sum(self.times_ms >= EARLIEST_MS) > self.present.sum() / 2)

    def _is_code(self) -> bool:
        """Whether numbers name things rather than measure them."""
        if not self.is_whole:
            return False
        is_named_as_code = self.words[-1] in {*_CODE_WORDS, *_ID_WORDS, "weekday", "dow"}
        if is_named_as_code or any(re.match(r"0\d+$", label) for label in self.counts):
            return True
        is_count = _COUNT_WORDS.intersection(self.words) or self.words[-1].endswith("s")
        return len(self.counts) <= _MAX_CODES and not is_count

    def _is_unique(self) -> bool:
        return len(self.counts) == int(self.present.sum())

    def _counts_rows(self) -> bool:
        """A row number or a serial number, in any order: whole numbers too close together never to repeat."""
        numbers = self.numbers[self.present]
        is_amount = _AMOUNT_WORDS.intersection(self.words)
        if not self.is_whole or len(numbers) < 20 or is_amount or not self._is_unique():
            return False
        density = len(numbers) / (np.ptp(numbers) + 1)
        expected_repeats = len(numbers) * density / 2
        is_dense = self.weight * density >= _MIN_SERIAL_DENSITY and expected_repeats >= _MIN_EXPECTED_REPEATS
        return bool(is_dense or self.words[-1] in _SERIAL_WORDS)

"""Which of the remaining columns are worth watching, and which might be groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from detectors.arrays import Mask
from stream.config.model import MAX_FEATURES
from stream.config.parts import HEADER, is_output
from stream.config.values import DAY_MS, WEEK_MS
from stream.events.nested import grouped
from stream.onboarding.inference.paths import SHORTEST_VECTOR
from stream.onboarding.inference.profile import Profile, words_of
from stream.onboarding.inference.roles import Roles
from stream.sources.files.columns import plain

_NEVER = 2**62
# How long each takes to come round. A shorter window sees only a part of its values.
_CALENDAR = {
    **dict.fromkeys(("hour", "hr", "hourofday", "minute"), DAY_MS),
    **dict.fromkeys(("weekday", "dayofweek", "dow", "weekend", "isweekend"), WEEK_MS),
    **dict.fromkeys(("year", "yr", "season", "quarter", "month", "mnth", "yearmonth", "monthofyear"), _NEVER),
    **dict.fromkeys(("week", "weekofyear", "day", "dayofmonth", "dayofyear", "date"), _NEVER),
    **dict.fromkeys(("holiday", "isholiday", "workingday"), _NEVER),
}
_UNWATCHED = {
    "id": "an id, or too many different values",
    "index": "the table's index",
    "time": "a time",
    "list": "a list",
    "empty": "it has no values",
}
_PROTECTED = {"sex", "gender", "race", "ethnicity", "religion", "nationality", "disability", "marital", "age"}
_GOOD_WORDS = ("approve", "accept", "allow", "grant", "hire", "pass")
_MAX_NAME_LENGTH = 200
_VECTOR_WORDS = {"emb", "embed", "embedding", "embeddings", "vec", "vector", "dim", "latent", "e"}
_FEWEST_COMPONENTS = 8
_SMALL_SPREAD = 0.5  # a standardised feature has 1


class Features(NamedTuple):
    """The columns to watch, by feature name, and those that are left out."""

    watched: dict[str, Profile]
    left_out: dict[str, str]
    """The reason, by path."""


def choose_features(
    profiles: Sequence[Profile], roles: Roles, window_ms: int, in_reference: Mask | slice
) -> Features:
    """Sorts the columns that have no role into those to watch and those to leave out."""
    taken = [*roles.fields.values(), *roles.scores.values()]
    leaves = Counter(plain(column.leaf) for column in profiles)
    paths = {column.path.lower() for column in taken}
    all_paths = [column.path for column in profiles]
    parents = {path[:at] for path in all_paths for at, letter in enumerate(path) if letter == "."}
    watched: dict[str, Profile] = {}
    left_out = {}
    for column in _with_vectors([profile for profile in profiles if profile not in taken]):
        # A short name is easier to read, but "x.1" names nothing.
        leaf = column.leaf
        is_clear = leaves[plain(leaf)] == 1 and leaf[:1].isalpha() and leaf not in roles.fields
        name = leaf if is_clear else column.path
        name = (
            re.sub(r"[_.-]?\{\d+\.\.\d+\}", "", column.path)
            if column.path.endswith("}") and column.kind == "vector"
            else name
        )
        if column.kind in _UNWATCHED:
            if column.path not in parents:
                left_out[column.path] = _UNWATCHED[column.kind]
        elif _CALENDAR.get("".join(column.words), 0) > window_ms:
            left_out[column.path] = "it follows the calendar, so it would always drift"
        elif is_output(column.path) and any(is_output(own.path) for own in taken):
            left_out[column.path] = "another of the model's outputs"
        elif _mirrors(column, roles.fields.get("score")):
            left_out[column.path] = "one minus the score"
        elif not column.is_usable_in(in_reference):
            left_out[column.path] = "in the reference period it is empty, or often not a number"
        elif column.path.lower() in paths or column.path in parents or not _can_be_named(column.path):
            left_out[column.path] = "its name clashes with another, or cannot stand in a config"
        elif len(watched) == MAX_FEATURES:
            left_out[column.path] = f"the limit is {MAX_FEATURES:,} features"
        else:
            watched[name] = column
            paths.add(column.path.lower())
    return Features(watched, left_out)


def _mirrors(column: Profile, score: Profile | None) -> bool:
    return bool(
        score and column.kind == "numeric" and np.allclose(column.numbers + score.numbers, 1, atol=0.01)
    )


def _with_vectors(profiles: Sequence[Profile]) -> list[Profile]:
    """With one vector in place of the numbered columns that an embedding was split into."""
    runs: dict[str, list[tuple[str, Profile]]] = defaultdict(list)
    for column in profiles:
        if match := re.fullmatch(r"(.*\D)(\d{1,5})", column.path):
            runs[match[1]].append((match[2], column))
    found, paths = list(profiles), {column.path for column in profiles}
    for stem, run in runs.items():
        digits, columns = zip(*sorted(run, key=lambda own: int(own[0])), strict=True)
        is_run = digits == tuple(f"{int(digits[0]) + at:0{len(digits[0])}}" for at in range(len(run)))
        if is_run and stem.rstrip("_.-") not in paths and _is_embedding(stem, columns):
            matrix = np.array([column.numbers for column in columns], np.float32).T
            vector = Profile(
                f"{stem}{{{digits[0]}..{digits[-1]}}}",
                grouped(pa.array(matrix.ravel()), np.full(len(matrix), len(run))),
            )
            found = [
                vector if column is columns[0] else column for column in found if column not in columns[1:]
            ]
    return found


def _is_embedding(stem: str, columns: Sequence[Profile]) -> bool:
    """Its name must say so, or else its numbers be small and all of one scale."""
    if len(columns) < _FEWEST_COMPONENTS or not all(column.kind == "numeric" for column in columns):
        return False
    spreads = np.array([np.nanstd(column.numbers) for column in columns])
    is_even = len(columns) >= SHORTEST_VECTOR and spreads.max() < min(3 * spreads.min(), _SMALL_SPREAD)
    return bool(is_even or _VECTOR_WORDS.intersection(words_of(stem)))


def _can_be_named(path: str) -> bool:
    is_special = path.startswith(HEADER) or ("${" in path and "." in path)
    return 0 < len(path) <= _MAX_NAME_LENGTH and not is_special


def possible_groups(watched: dict[str, Profile]) -> dict[str, Profile]:
    """The features whose names and values suggest a protected attribute."""
    return {
        name: column
        for name, column in watched.items()
        if _PROTECTED.intersection(column.words)
        and column.kind in ("numeric", "categorical")
        and (column.words[-1] == "age" if column.kind == "numeric" else 2 <= len(column.counts) <= 12)
    }


def likely_cut(column: Profile) -> int:
    """Where to part a number, such as an age, into two groups."""
    return round(np.median(column.numbers[column.present]))


def likely_favourable(decision: Profile) -> str:
    """The decision that sounds good for the person, or else the last."""
    known = sorted(decision.counts)
    return next((name for name in known if name.lower().startswith(_GOOD_WORDS)), known[-1])

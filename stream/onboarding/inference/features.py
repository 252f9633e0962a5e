"""Which of the remaining columns are worth watching, and which might be groups."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from detectors.arrays import Mask
from stream.config.model import MAX_FEATURES
from stream.config.parts import HEADER
from stream.config.values import DAY_MS, WEEK_MS
from stream.onboarding.inference.profile import Profile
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
    "free text": "free text",
    "time": "a time",
    "list": "a list",
    "empty": "it has no values",
}
_PROTECTED = {"sex", "gender", "race", "ethnicity", "religion", "nationality", "disability", "marital", "age"}
_MAX_NAME_LENGTH = 200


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
    for column in (profile for profile in profiles if profile not in taken):
        # A short name is easier to read. But "sepal.width" may be one header, and "x.1" names nothing.
        leaf = column.leaf
        is_clear = leaves[plain(leaf)] == 1 and leaf[:1].isalpha() and leaf not in roles.fields
        name = leaf if is_clear else column.path
        if column.kind in _UNWATCHED:
            if column.path not in parents:
                left_out[column.path] = _UNWATCHED[column.kind]
        elif _CALENDAR.get("".join(column.words), 0) > window_ms:
            left_out[column.path] = "it follows the calendar, so it would always drift"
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


def _can_be_named(path: str) -> bool:
    is_special = path.startswith(HEADER) or ("${" in path and "." in path)
    return 0 < len(path) <= _MAX_NAME_LENGTH and not is_special


def possible_groups(watched: dict[str, Profile]) -> dict[str, Profile]:
    """The features whose names and values suggest a protected attribute."""
    return {
        name: column
        for name, column in watched.items()
        if _PROTECTED.intersection(column.words)
        and (column.words[-1] == "age" if column.kind == "numeric" else 2 <= len(column.counts) <= 12)
    }

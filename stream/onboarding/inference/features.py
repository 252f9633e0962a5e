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
_LONGEST_NAME = 200


class Features(NamedTuple):
    watched: dict[str, Profile]
    left_out: dict[str, str]
    """The reason, by path."""


def choose_features(
    profiles: Sequence[Profile], roles: Roles, window_ms: int, in_reference: Mask | slice
) -> Features:
    taken = [*roles.fields.values(), *roles.scores.values()]
    leaves = Counter(plain(each.leaf) for each in profiles)
    paths = {each.path.lower() for each in taken}
    parents = {each.path[:at] for each in profiles for at, letter in enumerate(each.path) if letter == "."}
    watched: dict[str, Profile] = {}
    left_out = {}
    for each in (each for each in profiles if each not in taken):
        # A short name is easier to read. But "sepal.width" may be one header, and "x.1" names nothing.
        is_clear = leaves[plain(each.leaf)] == 1 and each.leaf[:1].isalpha() and each.leaf not in roles.fields
        name = each.leaf if is_clear else each.path
        if each.kind in _UNWATCHED:
            if each.path not in parents:
                left_out[each.path] = _UNWATCHED[each.kind]
        elif _CALENDAR.get("".join(each.words), 0) > window_ms:
            left_out[each.path] = "it follows the calendar, so it would always drift"
        elif not each.is_usable_in(in_reference):
            left_out[each.path] = "in the reference period it is empty, or often not a number"
        elif each.path.lower() in paths or each.path in parents or not _can_be_named(each.path):
            left_out[each.path] = "its name clashes with another, or cannot stand in a config"
        elif len(watched) == MAX_FEATURES:
            left_out[each.path] = f"the limit is {MAX_FEATURES:,} features"
        else:
            watched[name] = each
            paths.add(each.path.lower())
    return Features(watched, left_out)


def _can_be_named(path: str) -> bool:
    is_special = path.startswith(HEADER) or ("${" in path and "." in path)
    return 0 < len(path) <= _LONGEST_NAME and not is_special


def possible_groups(watched: dict[str, Profile]) -> dict[str, Profile]:
    return {
        name: each
        for name, each in watched.items()
        if _PROTECTED.intersection(each.words)
        and (each.words[-1] == "age" if each.kind == "numeric" else 2 <= len(each.counts) <= 12)
    }

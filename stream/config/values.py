"""The small value types of the config, and the base of every section."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    GetJsonSchemaHandler,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from stream.errors import ConfigError, suggest

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
WEEK_MS = 7 * DAY_MS
MEAN_MONTH_MS = round(30.44 * DAY_MS)
MAX_EDGES = 100
_UNIT_MS = {"ms": 1, "s": 1000, "m": 60_000, "h": HOUR_MS, "d": DAY_MS, "w": WEEK_MS}
_MONTH_MS = 31 * DAY_MS
_LONGEST_WINDOW_MS = 120 * _MONTH_MS


def problem(key: str, message: str) -> PydanticCustomError:
    """An error about `key`, a dotted path below the section that is being checked."""
    return PydanticCustomError("driftgauge", "{message}", {"key": key, "message": message})


class Section(BaseModel):
    """A mapping in the config. It refuses unknown keys, and may have a one-word short form."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, use_attribute_docstrings=True
    )
    short_form: ClassVar[str | None] = None

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """Lets editors accept the short form too."""
        described = handler(schema)
        if cls.short_form:
            handler.resolve_ref_schema(described)["type"] = ["object", "string"]
        return described

    @model_validator(mode="before")
    @classmethod
    def _expand_and_check_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and cls.short_form:
            return {cls.short_form: given}
        if given is None:
            return {}
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise problem(str(key), f"unknown key. {suggest(str(key), known)}")
        return given


def duration_ms(text: str) -> int:
    """Reads a whole number and a unit, or raises ValueError.

    >>> duration_ms("5m")
    300000
    """
    match = re.fullmatch(r"(\d{1,9}) ?(ms|s|m|h|d|w)", text)
    if not match:
        raise ValueError(
            f'"{text}" is not a duration. Write a whole number and a unit: 30s, 5m, 1h, 1d or 1w'
        )
    return int(match[1]) * _UNIT_MS[match[2]]


@dataclass(frozen=True)
class WindowSize:
    """A window's length: a fixed time, calendar months, or rows of a file."""

    count: int
    unit: Literal["ms", "months", "rows"]

    @classmethod
    def parse(cls, text: str) -> WindowSize:
        """Reads text such as `5m`, `3mo` or `200 rows`, or raises ValueError."""
        match = re.fullmatch(r"([1-9]\d{0,8}) ?(s|m|h|d|w|mo|rows?)", text)
        if not match:
            raise ValueError(f'"{text}" is not a window. Write 30s, 5m, 1h, 1d, 1w, 3mo or "200 rows"')
        if match[2].startswith("row"):
            return cls(int(match[1]), "rows")
        size = cls(int(match[1]), "months") if match[2] == "mo" else cls(duration_ms(text), "ms")
        if size.nominal_ms > _LONGEST_WINDOW_MS:
            raise ValueError(f'"{text}" is too long. A window lasts ten years at most')
        return size

    @property
    def nominal_ms(self) -> int:
        """About how long a window lasts, and a month at its longest. Row windows are dated one a day."""
        return {"ms": self.count, "months": self.count * _MONTH_MS, "rows": DAY_MS}[self.unit]

    @property
    def mean_ms(self) -> int:
        return self.count * MEAN_MONTH_MS if self.unit == "months" else self.nominal_ms


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | date) else value


def _check_duration(text: str) -> str:
    duration_ms(text)
    return text


def _check_window(text: str) -> str:
    WindowSize.parse(text)
    return text


def _check_zone(name: str) -> str:
    if name != "UTC" and name not in available_timezones():
        raise ValueError(f'"{name}" is not a time zone. {suggest(name, sorted(available_timezones()))}')
    return name


def _check_moment(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            f'"{text}" is not a time. Write it as in 2026-03-01 or 2026-03-01T12:00:00Z'
        ) from None
    return text


def moment_ms(text: str, zone: str) -> int:
    """A time in the config. Without an offset it is in the model's zone."""
    when = datetime.fromisoformat(text)
    return round((when if when.tzinfo else when.replace(tzinfo=ZoneInfo(zone))).timestamp() * 1000)


def as_url(path: Path) -> str | None:
    """If the path is in an object store. A `Path` drops the second slash, and this puts it back.

    >>> as_url(Path("s3://bucket/events")), as_url(Path("events"))
    ('s3://bucket/events', None)
    """
    match = re.fullmatch(r"(s3a?|gs|gcs):/(.+)", path.as_posix())
    if match and "@" in match[2].partition("/")[0]:
        raise ConfigError(
            f"a path that starts with {match[1]}:// takes no login. Give that in the environment."
        )
    return match and f"{match[1]}://{match[2]}"


def _check_rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(edges)):
        raise ValueError("each number must be larger than the one before it")
    return edges


Text = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[
    Text, Field(min_length=1, max_length=200), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
Values = Annotated[
    tuple[Text, ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
    Field(min_length=1),
    WithJsonSchema({"type": ["array", "string", "number", "boolean"]}),
]
Duration = Annotated[Text, AfterValidator(_check_duration)]
WindowText = Annotated[Text, AfterValidator(_check_window)]
Zone = Annotated[str, AfterValidator(_check_zone)]
Edges = Annotated[
    tuple[FiniteFloat, ...], Field(min_length=1, max_length=MAX_EDGES), AfterValidator(_check_rising)
]
Topic = Annotated[Text, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Topics = Annotated[
    tuple[Topic, ...],
    BeforeValidator(
        lambda given: given if isinstance(given, list | tuple) else [given] * (given is not None)
    ),
    AfterValidator(lambda topics: tuple(dict.fromkeys(topics))),
    WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}}),
]
Moment = Annotated[Text, AfterValidator(_check_moment)]
Start = Annotated[
    Text, AfterValidator(lambda text: text if text in ("earliest", "latest") else _check_moment(text))
]
Segments = Annotated[
    dict[Name, Values | None],
    BeforeValidator(lambda keys: dict.fromkeys(map(str, keys)) if isinstance(keys, list | tuple) else keys),
    WithJsonSchema({"type": ["array", "object"]}),
]
"""Each field with its values, or with none if they are to be taken from the reference."""

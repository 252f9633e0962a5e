"""The sections within a model's config."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from stream.config.values import (
    Duration,
    Edges,
    Moment,
    Name,
    Section,
    Topic,
    Values,
    WindowText,
    problem,
)

ValueType = Literal["numeric", "categorical"]
Format = Literal["json", "json_schema", "avro", "protobuf"]
MAX_NESTING = 32
HEADER = "header:"
"""Starts the path of a value that is in a Kafka header."""


@dataclass(frozen=True)
class Column:
    """One value to read from every event."""

    name: str
    path: str
    """Where it is in an event; dots step into nested objects."""
    type: ValueType | Literal["time", "id"]
    key: str
    """The config key that asks for it, for error messages."""
    required: bool = True
    """Whether a file without it is a mistake."""
    format: str | None = None
    decimal_scale: int | None = None
    """Set where messages spell the number as Kafka Connect does, in base64."""


class SourceField(Section):
    short_form = "from"
    path: Name = Field(alias="from")


class TimestampField(SourceField):
    format: Name | None = None


class ScoreField(SourceField):
    higher: Literal["positive", "negative"] = "positive"


class ClassField(SourceField):
    positive: Values | None = None


class Fields(Section):
    id: SourceField | None = None
    timestamp: TimestampField | None = None
    score: ScoreField | None = None
    scores: dict[Name, SourceField] = {}
    """A multiclass model's score for each class."""
    decision: ClassField | None = None
    label: ClassField | None = None


class Feature(Section):
    short_form = "type"
    type: ValueType
    path: Name | None = Field(None, alias="from")
    edges: Edges | None = None
    min_effect: float | None = Field(None, gt=0, le=2)
    decimal_scale: int | None = Field(None, ge=0, le=38)

    @model_validator(mode="after")
    def _edges_need_numbers(self) -> Self:
        if self.edges and self.type != "numeric":
            raise problem("edges", "only a numeric feature has edges. Remove them, or set type: numeric.")
        return self


class Group(Section):
    path: Name | None = Field(None, alias="from")
    baseline: Name | None = None
    cuts: Edges | None = None


class LabelFields(Section):
    id: SourceField | None = None
    label: ClassField | None = None
    timestamp: TimestampField | None = None


class Labels(Section):
    topic: Topic | None = None
    format: Format | None = None
    fields: LabelFields | None = None
    wait: Duration | None = None
    absent: Name | None = None
    where: dict[Name, Values] = {}


class Reference(Section):
    short_form = "file"
    file: Path | None = None
    start: Moment | None = Field(None, alias="from")
    end: Moment | None = Field(None, alias="to")
    first: WindowText | None = None

    _folder: Path = PrivateAttr(Path())

    def model_post_init(self, context: Any) -> None:
        self._folder = Path((context or {}).get("folder", ""))

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = (self.file, self.start and self.end, self.first)
        if sum(map(bool, given)) != 1 or bool(self.start) != bool(self.end):
            raise problem("", "give one of {file: FILE}, {from: TIME, to: TIME} and {first: 2d}.")
        return self

    @property
    def path(self) -> Path | None:
        """`file` stays as written, so that moving the config's folder is not a change of config."""
        return self.file and self._folder / self.file.expanduser()


class Alerts(Section):
    false_alerts_per_1000_windows: float = Field(1, ge=1e-6, le=100)
    min_effect: float = Field(0.2, gt=0, le=2)
    min_impact_ratio: float = Field(0.8, gt=0, le=1)


def check_paths(columns: Sequence[Column]) -> None:
    """The columns of one topic are decoded together, by a parser that could not tell these apart."""
    paths = {column.path for column in columns}
    by_lower_case = {path.lower(): path for path in paths}
    for column in columns:
        if column.path.count(".") >= MAX_NESTING:
            raise problem(column.key, f"a path may go {MAX_NESTING} objects deep at most.")
        if (other := by_lower_case[column.path.lower()]) != column.path:
            raise problem(column.key, f'"{column.path}" and "{other}" differ only in case. Read one of them.')
        if any(column.path[:at] in paths for at, letter in enumerate(column.path) if letter == "."):
            raise problem(column.key, f'"{column.path}" lies inside another field. Read only one of them.')

"""The sections within a model's config."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, FiniteFloat, PrivateAttr, field_validator, model_validator

from stream.config.values import (
    Duration,
    Edges,
    Moment,
    Name,
    Section,
    Text,
    Topic,
    Values,
    WindowText,
    as_url,
    problem,
)

ValueType = Literal["numeric", "categorical", "vector", "text"]
Payload = Literal["kserve", "seldon", "mlflow", "sagemaker"]
Format = Literal["json", "json_schema", "avro", "protobuf"]
Role = Literal[
    "feature", "component", "score", "class_score", "decision", "label", "id", "time", "group", "where"
]

MAX_NESTING = 32
HEADER = "header:"
"""Starts the path of a value that is in a Kafka header."""
KEY = "kafka:key"
"""The path of the record's key."""
MAX_VECTOR = 16_384
_NUMBERED = re.compile(r"(.*)\{(\d{1,5})\.\.(\d{1,5})\}(.*)")


@dataclass(frozen=True)
class Column:
    """One value to read from every event."""

    name: str
    path: str
    """Where it is in an event; dots step into objects, lists and JSON that is held in a string."""
    type: ValueType | Literal["time", "id", "raw"]
    key: str
    """The config key that asks for it, for error messages."""
    required: bool = True
    """Whether a file without it is a mistake."""
    format: str | None = None
    decimal_scale: int | None = None
    """Set where messages spell the number as Kafka Connect does, in base64."""
    role: Role = "feature"
    """What it is for. A name says nothing of that: a feature may be called `score`."""
    vector: str = ""
    """For a component, the feature that it is one number of."""


class Shape(NamedTuple):
    """How messages hold rows. By default each is one row."""

    rows: str | None = None
    payload: Payload | None = None
    inputs: tuple[str, ...] = ()
    """The names of a call's inputs that come by position."""
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The headers, and their values, of the calls that are the model's. Others may have any shape."""
    response_topic: str | None = None
    """Where nothing in a message tells a request from a response."""


FLAT = Shape()


class Feed(NamedTuple):
    """What a model reads from one topic."""

    topic: str
    of_labels: bool
    format: Format
    columns: list[Column]
    shape: Shape = FLAT


class SourceField(Section):
    """Where a value is in an event. A bare name is short for `{from: NAME}`."""

    short_form = "from"
    path: Name = Field(alias="from")
    """Dots step into objects and lists. `header:NAME` is a header, and `kafka:key` the key."""


class TimestampField(SourceField):
    """Where a time is in an event, and how it is written."""

    format: Name | None = None
    """A strptime format, for times that are neither ISO 8601 nor epochs. `epoch_days` is days since 1970."""


class ScoreField(SourceField):
    """Where the score is in an event, and which way it points."""

    higher: Literal["positive", "negative"] = "positive"
    """Which label a higher score predicts."""
    edges: Edges | None = None
    """Your own inner edges, such as those of rating grades, for PSI and the table of grades."""


class ClassField(SourceField):
    """Where a decision or a label is in an event, and which of its values are positive."""

    positive: Values | None = None
    """The values that are, or predict, label 1. By default 1 or true."""


class Fields(Section):
    """The parts of an event that are not features: its id, time, output and label."""

    id: SourceField | None = None
    """Matches labels that come later."""
    timestamp: TimestampField | None = None
    """When the decision was made. Without it, the Kafka record's time is used."""
    score: ScoreField | None = None
    """The model's output, on any scale."""
    scores: dict[Name, SourceField] = {}
    """A multiclass model's score for each class."""
    decision: ClassField | None = None
    """What was decided; in a regression, the prediction if there is no score."""
    label: ClassField | None = None
    """The outcome, where it is in the event or in the reference."""


class Feature(Section):
    """An input of the model to watch. A type alone, such as `numeric`, is short for `{type: ...}`."""

    short_form = "type"
    type: ValueType
    """A code, such as a postcode, is `categorical` even if it is in digits. An embedding is a `vector`."""
    path: Name | None = Field(None, alias="from")
    """Its key in events, if that is not its name. A vector may span numbered keys, as in `emb_{0..63}`."""
    edges: Edges | None = None
    """Your own inner edges for PSI, in place of the reference's deciles."""
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    """Its least and greatest possible values, as in `[18, 120]`. Others count as a fault of the feed."""
    min_effect: float | None = Field(None, gt=0, le=2)
    """In place of the model's `alerts.min_effect`."""
    decimal_scale: int | None = Field(None, ge=0, le=38)
    """For a Kafka Connect decimal in base64: its digits after the point."""

    @model_validator(mode="after")
    def _edges_need_numbers(self) -> Self:
        if self.edges and self.type != "numeric":
            raise problem("edges", "only a numeric feature has edges. Remove them, or set type: numeric.")
        if self.range and (self.type != "numeric" or self.range[0] > self.range[1]):
            raise problem("range", "give a numeric feature's least and greatest values, as in [18, 120].")
        if (
            self.type == "vector"
            and _NUMBERED.fullmatch(self.path or "")
            and not 1 < len(self.components) <= MAX_VECTOR
        ):
            raise problem("from", f"give a rising range of 2 to {MAX_VECTOR:,} numbers, as in emb_{{0..63}}.")
        return self

    @property
    def components(self) -> list[str]:
        """The paths of a vector's numbers, if each has a key of its own."""
        if self.type != "vector" or not (match := _NUMBERED.fullmatch(self.path or "")):
            return []
        before, first, last, after = match.groups()
        return [f"{before}{number:0{len(first)}}{after}" for number in range(int(first), int(last) + 1)]


class Limit(Section):
    """A policy on one metric. It alerts on any window that is past it, outside the false-alert budget."""

    min: FiniteFloat | None = None
    """The least value that is allowed."""
    max: FiniteFloat | None = None
    """The greatest value that is allowed."""

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.min is None and self.max is None:
            raise problem("max", "a limit needs min, max or both, as in {max: 0.25}.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise problem("min", "this is above max, so every value would be past the limit.")
        return self


class Group(Section):
    """A protected attribute, whose groups are compared for fairness."""

    path: Name | None = Field(None, alias="from")
    """Its key in events, if that is not its name."""
    baseline: Name | None = None
    """The group that others are measured against. By default the best treated."""
    cuts: Edges | None = None
    """For a number: `[30]` makes the groups `<30` and `>=30`."""


class LabelFields(Section):
    """The parts of a label that comes as a message of its own."""

    id: SourceField | None = None
    """The decision's id. By default as in `fields`."""
    label: ClassField | None = None
    """By default as in `fields`. With `absent` set and no label named here, each message means 1."""
    timestamp: TimestampField | None = None
    """When the outcome became known. Without it, the Kafka record's time is used."""


class Labels(Section):
    """How outcomes reach the monitor, and which decisions get one."""

    topic: Topic | None = None
    """The topic of labels, with any key and partitioning."""
    format: Format | None = None
    """By default the model's."""
    fields: LabelFields | None = None
    """Where a label's fields are."""
    wait: Duration | None = None
    """How long after its decision a label may come."""
    absent: Name | None = None
    """The label of a decision that has none after the wait."""
    where: dict[Name, Values] = {}
    """Which decisions can get a label at all."""


class Reference(Section):
    """The data that counts as normal: a file, a period of the stream, or the stream's first part."""

    short_form = "file"
    file: Path | None = None
    """A Parquet, CSV or JSON Lines file, a folder of them, or a glob. It may be at `s3://` or `gs://`."""
    start: Moment | None = Field(None, alias="from")
    """With `to`: a period of the stream."""
    end: Moment | None = Field(None, alias="to")
    """Where that period ends."""
    first: WindowText | None = None
    """The stream's first part, such as `2d`. Files may use `5000 rows`."""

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
        return self.file and (self.file if as_url(self.file) else self._folder / self.file.expanduser())


Cause = Literal["pipeline", "concept", "model", "inputs", "fairness", "limit"]
Severity = Literal["critical", "warning", "info"]
REPLICA_LABELS = ("instance", "pod", "container", "endpoint", "service", "node")
"""Those that Prometheus commonly gives each replica. The rules drop them."""
_TAKEN_LABELS = {
    *REPLICA_LABELS,
    *(
        "alertname",
        "alertstate",
        "job",
        "namespace",
        "model",
        "severity",
        "change",
        "cause",
        "scope",
        "field",
    ),
}


class Alerts(Section):
    """The false-alert budget, the smallest changes that are worth an alert, and who hears of them."""

    false_alerts_per_1000_windows: float = Field(1, ge=1e-6, le=100)
    """The budget for the whole model."""
    min_effect: float = Field(0.2, gt=0, le=2)
    """The smallest shift in a feature or score that is worth an alert, in standard deviations."""
    min_impact_ratio: float = Field(0.8, gt=0, le=1)
    """A group's impact ratio alerts when it is shown to be under this."""
    labels: dict[str, Text] = {}
    """Put on the model's alerts in Prometheus, for routing, as in `{team: risk}`."""
    severity: dict[Cause, Severity] = {}
    """The severity of a change by its cause, in place of the default, as in `{inputs: info}`."""

    @field_validator("labels")
    @classmethod
    def _are_free_names(cls, labels: dict[str, str]) -> dict[str, str]:
        for name in labels:
            if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]*", name):
                raise ValueError(f'"{name}" is no label name. Use letters, digits and _')
            if name in _TAKEN_LABELS:
                raise ValueError(f'"{name}" is set by driftgauge or by Prometheus. Choose another name')
        return labels


def is_of_record(path: str) -> bool:
    """Whether the value is in the record's key or headers, and not in its message."""
    return path == KEY or path.startswith(HEADER)


def is_output(path: str) -> bool:
    """Whether, under a payload, the value is in the response."""
    return path.partition(".")[0] == "output"


def check_paths(columns: Sequence[Column]) -> None:
    """Refuses paths that the parser could not tell apart when it decodes one topic's columns together."""
    paths = {column.path for column in columns}
    by_lower_case = {path.lower(): path for path in paths}
    for column in columns:
        if column.path.count(".") >= MAX_NESTING:
            raise problem(column.key, f"a path may go {MAX_NESTING} objects deep at most.")
        if (other := by_lower_case[column.path.lower()]) != column.path:
            raise problem(column.key, f'"{column.path}" and "{other}" differ only in case. Read one of them.')
        if any(column.path[:at] in paths for at, letter in enumerate(column.path) if letter == "."):
            raise problem(column.key, f'"{column.path}" lies inside another field. Read only one of them.')

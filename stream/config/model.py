"""What one monitored model looks like: its fields, features, window and alert settings."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from stream.config.values import (
    Duration,
    Edges,
    Name,
    Section,
    Values,
    WindowSize,
    WindowText,
    Zone,
    duration_ms,
    problem,
)

MAX_FEATURES = 2000
ValueType = Literal["numeric", "categorical"]


@dataclass(frozen=True)
class Column:
    """One value to read from every event."""

    name: str
    path: str
    """Where it is in an event; dots step into nested objects."""
    type: ValueType | Literal["time"]
    key: str
    """The config key that asks for it, for error messages."""
    required: bool = True
    """Whether a file without it is a mistake."""
    format: str | None = None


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
    decision: ClassField | None = None
    label: ClassField | None = None


class Feature(Section):
    short_form = "type"
    type: ValueType
    path: Name | None = Field(None, alias="from")
    edges: Edges | None = None
    min_effect: float | None = Field(None, gt=0, le=2)

    @model_validator(mode="after")
    def _edges_need_numbers(self) -> Self:
        if self.edges and self.type != "numeric":
            raise problem("edges", "only a numeric feature has edges. Remove them, or set type: numeric.")
        return self


class Reference(Section):
    short_form = "file"
    file: Path

    _folder: Path = PrivateAttr(Path())

    def model_post_init(self, context: Any) -> None:
        self._folder = Path((context or {}).get("folder", ""))

    @property
    def path(self) -> Path:
        """`file` stays as written, so that moving the config's folder is not a change of config."""
        return self._folder / self.file.expanduser()


class Alerts(Section):
    false_alerts_per_1000_windows: float = Field(1, ge=1e-6, le=100)
    min_effect: float = Field(0.2, gt=0, le=2)


class ModelConfig(Section):
    topic: str | None = Field(None, pattern=r"^[A-Za-z0-9._-]{1,249}$")
    task: Literal["binary", "multiclass", "regression"] = "binary"
    window: WindowText
    grace: Duration = "1m"
    expect_every: Duration | None = None
    timezone: Zone = "UTC"
    reference: Reference | None = None
    fields: Fields = Fields()
    features: dict[Name, Feature] = Field({}, max_length=MAX_FEATURES)
    favourable: Values | None = None
    alerts: Alerts = Alerts()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not (self.features or self.fields.score or self.fields.decision):
            raise problem("features", "there is nothing to watch. Add a feature, as in {age: numeric}.")
        for name in ("score", "decision", "label", "timestamp"):
            if name in self.features and getattr(self.fields, name):
                raise problem(
                    f"features.{name}", f"fields.{name} has this name. Rename the feature and give it a from."
                )
        if self.favourable and (not self.fields.decision or self.task == "regression"):
            raise problem("favourable", "this needs fields.decision, in a binary or multiclass model.")
        paths = {column.path for column in self.columns}
        by_lower_case = {path.lower(): path for path in paths}
        for column in self.columns:
            if (other := by_lower_case[column.path.lower()]) != column.path:
                raise problem(
                    column.key, f'"{column.path}" and "{other}" differ only in case. Read one of them.'
                )
            if any(column.path[:at] in paths for at, letter in enumerate(column.path) if letter == "."):
                raise problem(
                    column.key, f'"{column.path}" lies inside another field. Read only one of them.'
                )
        return self

    def needs_new_plan(self, stored: "ModelConfig") -> bool:
        timing = {"topic", "grace", "expect_every"}
        return self.model_dump(exclude=timing) != stored.model_dump(exclude=timing)

    @cached_property
    def window_size(self) -> WindowSize:
        return WindowSize.parse(self.window)

    @cached_property
    def grace_ms(self) -> int:
        return duration_ms(self.grace)

    @property
    def expect_every_ms(self) -> int:
        if self.expect_every:
            return duration_ms(self.expect_every)
        return 2 * self.window_size.nominal_ms + self.grace_ms

    @cached_property
    def watched(self) -> list[Column]:
        """The columns whose distributions are compared with the reference."""
        columns = [
            Column(name, feature.path or name, feature.type, f"features.{name}")
            for name, feature in self.features.items()
        ]
        if score := self.fields.score:
            columns.append(Column("score", score.path, "numeric", "fields.score"))
        if decision := self.fields.decision:
            kind: ValueType = "numeric" if self.task == "regression" else "categorical"
            columns.append(Column("decision", decision.path, kind, "fields.decision"))
        return columns

    @cached_property
    def time_column(self) -> Column | None:
        if not self.fields.timestamp or self.window_size.unit == "rows":
            return None
        field = self.fields.timestamp
        return Column("timestamp", field.path, "time", "fields.timestamp", format=field.format)

    @cached_property
    def columns(self) -> list[Column]:
        """Everything that is read from an event."""
        return [*self.watched, *filter(None, [self.time_column])]

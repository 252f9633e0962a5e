"""What one monitored model looks like: its fields, features, window and alert settings."""

import re
from functools import cached_property
from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stream.config.parts import (
    MAX_VECTOR,
    Alerts,
    ClassField,
    Column,
    Feature,
    Feed,
    Fields,
    Format,
    Group,
    LabelFields,
    Labels,
    Limit,
    Payload,
    Reference,
    Shape,
    TimestampField,
    ValueType,
    check_paths,
    is_of_record,
    is_output,
)
from stream.config.values import (
    DAY_MS,
    Duration,
    Name,
    Section,
    Segments,
    Start,
    Topics,
    Values,
    WindowSize,
    WindowText,
    Zone,
    duration_ms,
    problem,
)

MAX_FEATURES = 2000
MAX_ATTRIBUTES = 20
RETAINED_WINDOWS = 100_000


class ModelConfig(Section):
    """One monitored model: where its events come from, what is in them, and how they are judged."""

    topics: Topics = Field((), alias="topic")
    """The topic of decisions, or a list of them. `replay` does not need it."""
    format: Format = "json"
    """How its messages are encoded."""
    rows: Name | None = None
    """The path of a list of rows in each message; `.` if the message is the list."""
    payload: Payload | None = None
    """The model server whose requests and responses the messages are."""
    inputs: tuple[Name, ...] = Field((), alias="columns", max_length=MAX_VECTOR)
    """With `payload`, the names of all inputs that come by position. By default the order of `features`."""
    where: dict[Name, Values] = {}
    """Only events whose fields have these values count. The rest are skipped."""
    segments: Segments = {}
    """One more model for each value: `[channel]`, or `{channel: [web, app]}`."""
    start: Start = "earliest"
    """Where a new model starts: `earliest`, `latest`, or a record time."""
    task: Literal["binary", "multiclass", "regression"] = "binary"
    """What kind of label the model predicts."""
    window: WindowText
    """Such as `5m`, `1h`, `1d`, `1w` or `3mo`. Files may use `200 rows`."""
    grace: Duration = "1m"
    """How long after a window's end its events may still come."""
    expect_every: Duration | None = None
    """The model is stale if nothing is judged for this long. By default two windows plus the grace."""
    retention: Duration | None = None
    """How long results are kept, counted back from the newest events. By default 100,000 windows."""
    timezone: Zone = "UTC"
    """The zone of windows, and of times that have no offset."""
    reference: Reference | None = None
    """What windows are compared with."""
    fields: Fields = Fields()
    """Where the event's own fields are. Each is optional."""
    features: dict[Name, Feature] = Field({}, max_length=MAX_FEATURES)
    """Each feature, by its column's name in the reference."""
    favourable: Values | None = None
    """The decisions that are good for the person. By default 1 or true; required with groups."""
    groups: dict[Name, Group] = Field({}, max_length=MAX_ATTRIBUTES)
    """Each protected attribute by its name."""
    intersections: tuple[Annotated[tuple[Name, ...], Field(min_length=2)], ...] = Field(
        (), max_length=MAX_ATTRIBUTES
    )
    """Attributes to cross, as in `[[sex, age]]`."""
    labels: Labels | None = None
    """For labels that come later, or only for some decisions."""
    limits: dict[Name, Limit] = {}
    """By metric, as in `{psi: {max: 0.25}, auc: {min: 0.7}}`. Each holds for every field and group."""
    alerts: Alerts = Alerts()
    """How readily alerts are raised."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not (self.features or self.fields.score or self.fields.scores or self.fields.decision):
            raise problem("features", "there is nothing to watch. Add a feature, as in {age: numeric}.")
        taken = [name for name in ("score", "decision", "label", "timestamp") if getattr(self.fields, name)]
        for name in (*taken, *(f"score.{label}" for label in self.fields.scores)):
            if name in self.features:
                key = name.replace("score.", "scores.")
                message = f"fields.{key} has this name. Rename the feature and give it a from."
                raise problem(f"features.{name}", message)
        if self.favourable and (not self.fields.decision or self.task == "regression"):
            raise problem("favourable", "this needs fields.decision, in a binary or multiclass model.")
        self._check_shape()
        self._check_groups()
        self._check_labels()
        check_paths(self.columns)
        return self

    def _check_shape(self) -> None:
        if self.payload and self.rows:
            raise problem("rows", "a payload says where its rows are. Remove one of the two.")
        if self.payload and self.format != "json":
            raise problem("format", "a payload says how it is encoded. Remove this key.")
        if self.inputs and not self.payload:
            raise problem("columns", "this names a payload's inputs. Add payload, or remove it.")
        if len(set(self.inputs)) < len(self.inputs):
            raise problem("columns", "a name is given twice. Rename one.")

    def _check_groups(self) -> None:
        if self.groups and not self.favourable:
            raise problem("favourable", "groups need it. Name the decision that is good for the person.")
        for names in self.intersections:
            for name in names:
                if name not in self.groups or names.count(name) > 1:
                    raise problem("intersections", f'"{name}" must be one of groups, and be named once.')
        for column in self.watched:
            if (group := self.groups.get(column.name)) and group.path not in (None, column.path):
                key = f"groups.{column.name}.from"
                raise problem(key, "a field of this name lies elsewhere. Rename one.")

    def _check_labels(self) -> None:
        has_output = self.fields.decision or (self.fields.score and self.task != "multiclass")
        if self.has_labels and self.task != "binary" and not has_output:
            raise problem("fields.decision", f"a {self.task} model needs it to be compared with labels.")
        if not self.labels:
            return
        if self.labels.topic in self.topics:
            raise problem(
                "labels.topic", "labels need a topic of their own. If they are in the events, remove it."
            )
        if self.labels_come_later and not self.fields.id:
            raise problem("fields.id", "labels that come later are matched by it. Name the id field.")
        if self.labels_come_later and not self.labels.wait:
            raise problem("labels.wait", "this key is required. Say how long labels take, as in 30d.")
        if not self.labels_come_later and not self.fields.label:
            raise problem("labels", "add its topic and wait or, if labels are in the events, fields.label.")
        label_is_implied = self.task == "binary" and self.labels.absent
        if self.labels_come_later and not self.label_field and not label_is_implied:
            raise problem(
                "labels.fields.label", "name the label's field or, if each message means 1, set absent: 0."
            )
        allowed = {"binary": r"[01]", "regression": r"-?\d+(\.\d+)?", "multiclass": r".+"}[self.task]
        if self.labels.absent and not re.fullmatch(allowed, self.labels.absent):
            raise problem("labels.absent", "this must be a label: 0 or 1, or a number in a regression.")

    def replace(self, **changes: object) -> Self:
        """A copy with those keys changed, and none of this one's cached properties."""
        given = {name: getattr(self, name) for name in self.model_fields_set} | changes
        return type(self)(**{type(self).model_fields[name].alias or name: own for name, own in given.items()})

    @cached_property
    def segment_values(self) -> dict[Column, tuple[str, ...]]:
        """For each field of `segments`, its column as a segment reads it, and the values that are listed."""
        columns = self.replace(segments={}, where=self.where | dict.fromkeys(self.segments, ("",))).columns
        by_name = {
            column.name: column
            for column in columns
            if column.type == "categorical" and column.role != "label"
        }
        return {by_name[name]: values or () for name, values in self.segments.items()}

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

    @property
    def retention_ms(self) -> int:
        if self.retention:
            return duration_ms(self.retention)
        return min(RETAINED_WINDOWS * self.window_size.nominal_ms, 36_525 * DAY_MS)

    @cached_property
    def watched(self) -> list[Column]:
        """The columns whose distributions are compared with the reference."""
        columns = []
        for name, feature in self.features.items():
            path, key = feature.path or name, f"features.{name}"
            columns.append(Column(name, path, feature.type, key, decimal_scale=feature.decimal_scale))
        if score := self.fields.score:
            columns.append(Column("score", score.path, "numeric", "fields.score", role="score"))
        for name, of_class in self.fields.scores.items():
            key = f"fields.scores.{name}"
            columns.append(Column(f"score.{name}", of_class.path, "numeric", key, role="class_score"))
        if decision := self.fields.decision:
            kind: ValueType = "numeric" if self.task == "regression" else "categorical"
            columns.append(Column("decision", decision.path, kind, "fields.decision", role="decision"))
        return columns

    @cached_property
    def time_column(self) -> Column | None:
        field = self.fields.timestamp or (self.payload and TimestampField.model_validate("time"))
        if not field or self.window_size.unit == "rows":
            return None
        return Column("timestamp", field.path, "time", "fields.timestamp", format=field.format, role="time")

    @cached_property
    def columns(self) -> list[Column]:
        """Everything that is read from an event."""
        label = self.fields.label or (self.label_field if self.labels_come_later else None)
        paths = {"label": label.path} if label else {}
        paths |= {column.name: column.path for column in self.watched}
        columns = [*chain.from_iterable(map(self._parts, self.watched)), *filter(None, [self.time_column])]
        for name, group in self.groups.items():
            kind: ValueType = "numeric" if group.cuts else "categorical"
            path = group.path or paths.get(name, name)
            columns.append(Column(name, path, kind, f"groups.{name}", role="group"))
        for name in self.labels.where if self.labels else ():
            key = f"labels.where.{name}"
            columns.append(Column(name, paths.get(name, name), "categorical", key, role="group"))
        for name in self.where:
            columns.append(Column(name, paths.get(name, name), "categorical", f"where.{name}", role="where"))
        columns = list({(column.name, column.type): column for column in reversed(columns)}.values())[::-1]
        if label:
            columns.append(Column("label", label.path, self._label_type, "fields.label", False, role="label"))
        if identity := self.fields.id:
            columns.append(Column("id", identity.path, "id", "fields.id", self.labels_come_later, role="id"))
        return columns

    def _parts(self, column: Column) -> list[Column]:
        """The column or, for a vector that spans several keys, one for each."""
        paths = self.features[column.name].components if column.role == "feature" else []
        return [
            Column(path, path, "numeric", column.key, role="component", vector=column.name) for path in paths
        ] or [column]

    @cached_property
    def shape(self) -> Shape:
        if not self.payload:
            return Shape(self.rows)
        features = (column.path for column in self.columns if column.role in ("feature", "component"))
        inputs = (path for path in features if not is_of_record(path) and not is_output(path))
        where = tuple((path, values) for path, values in self.where.items() if is_of_record(path))
        responses = self.topics[-1] if len(self.topics) > 1 else None
        return Shape(None, self.payload, self.inputs or tuple(inputs), where, responses)

    @cached_property
    def label_columns(self) -> list[Column]:
        """What is read from a label that comes later. By default it is spelt as in the events."""
        fields = (self.labels and self.labels.fields) or LabelFields()
        identity = fields.id or self.fields.id
        columns = [Column("id", identity.path if identity else "id", "id", "labels.fields.id", role="id")]
        if self.label_field:
            path = self.label_field.path
            columns.append(Column("label", path, self._label_type, "labels.fields.label", role="label"))
        if time := fields.timestamp:
            key = "labels.fields.timestamp"
            columns.append(Column("timestamp", time.path, "time", key, format=time.format, role="time"))
        return columns

    @cached_property
    def feeds(self) -> list[Feed]:
        """Its decisions, then its labels. Either may have no topic."""
        feeds = [Feed(topic, False, self.format, self.columns, self.shape) for topic in self.topics]
        if self.labels and self.labels.topic:
            feeds.append(Feed(self.labels.topic, True, self.label_format, self.label_columns))
        return feeds

    @property
    def label_format(self) -> Format:
        return (self.labels and self.labels.format) or self.format

    @property
    def label_field(self) -> ClassField | None:
        if self.labels and self.labels.fields:
            return self.labels.fields.label or (None if self.labels.absent else self.fields.label)
        return self.fields.label

    @property
    def positive_labels(self) -> tuple[str, ...] | None:
        fields = (self.fields.label, self.label_field)
        return next((field.positive for field in fields if field and field.positive), None)

    @property
    def has_labels(self) -> bool:
        return bool(self.fields.label or self.labels)

    @property
    def labels_come_later(self) -> bool:
        return bool(self.labels and (self.labels.topic or self.labels.wait))

    @property
    def wait_ms(self) -> int:
        return duration_ms(self.labels.wait) if self.labels and self.labels.wait else 0

    @property
    def has_classes(self) -> bool:
        return bool(self.fields.decision) and self.task != "regression"

    @property
    def prediction(self) -> str | None:
        """The field that is set against the label: the score or else, in a regression, the decision."""
        if self.fields.score:
            return "score"
        return "decision" if self.fields.decision and self.task == "regression" else None

    @property
    def score_is_inverted(self) -> bool:
        return bool(self.fields.score and self.fields.score.higher == "negative")

    @property
    def _label_type(self) -> ValueType:
        return "numeric" if self.task == "regression" else "categorical"

"""Segments are shorthand: beside the model, one sub-model for each value of a field."""

from collections.abc import Callable, Mapping

from stream.config.model import ModelConfig
from stream.config.root import SEGMENT_MARK
from stream.errors import ConfigError
from stream.events.casts import category_names
from stream.sources.files.formats import Rows
from stream.sources.reference import about_model, read_reference, reference_file

MAX_SEGMENTS = 100
Values = Callable[[str, ModelConfig, str], list[str]]
"""The values of a field, given the model's name, its config and the field's name."""


def with_segments(models: Mapping[str, ModelConfig], values_of: Values) -> dict[str, ModelConfig]:
    """The models, each followed by its segments, which are named `model/field=value` and listed in it."""
    expanded = {}
    for name, model in models.items():
        expanded[name] = model
        for field, listed in model.segments.items():
            with about_model(name):
                values = category_names(listed) if listed else values_of(name, model, field)
                if len(values) > MAX_SEGMENTS:
                    raise ConfigError(
                        f"segments: {field} has {len(values):,} values, and the limit is {MAX_SEGMENTS}. "
                        f"List those that matter, as in {{{field}: [{values[0]}]}}."
                    )
            expanded[name] = expanded[name].replace(
                segments=expanded[name].segments | {field: tuple(values) or None}
            )
            for value in values:
                expanded[prefix_of(name, field) + value] = _segment(model, field, value)
    return expanded


def values_in(reference: Rows | None = None) -> Values:
    """Finds a field's values in the given rows, or else in the model's own reference file."""

    def values_of(_: str, model: ModelConfig, field: str) -> list[str]:
        rows = reference_file(model) if reference is None else reference
        if rows is None:
            raise ConfigError(
                f"segments: with no reference file, list the values, as in {{{field}: [a, b]}}."
            )
        (column,) = model.replace(segments={field: None}).segment_values
        return sorted(read_reference(rows, model, [column]).categories[field].counts())

    return values_of


def prefix_of(name: str, field: str) -> str:
    """What the names of a model's segments by that field start with."""
    return f"{name}{SEGMENT_MARK}{field}="


def _segment(model: ModelConfig, field: str, value: str) -> ModelConfig:
    return model.replace(segments={}, where={**model.where, field: (value,)})

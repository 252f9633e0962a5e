"""Segments are shorthand: beside the model, one sub-model for each value of a field."""

from collections.abc import Callable, Mapping

from stream.config.model import ModelConfig
from stream.config.root import SEGMENT_MARK
from stream.errors import ConfigError, about_model
from stream.events.casts import category_names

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
                expanded[prefix_of(name, field) + value] = segment_of(model, field, value)
    return expanded


def prefix_of(name: str, field: str) -> str:
    """What the names of a model's segments by that field start with."""
    return f"{name}{SEGMENT_MARK}{field}="


def segment_of(model: ModelConfig, field: str, value: str) -> ModelConfig:
    """The model for only the events with that value."""
    return model.replace(segments={}, where={**model.where, field: (value,)})

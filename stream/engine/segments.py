"""Segments are shorthand: beside the model, one sub-model for each value of a field."""

from collections.abc import Callable, Mapping

from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.config.root import SEGMENT_MARK, Config
from stream.engine.reference import about_model, needs_plan, read_reference, reference_file
from stream.errors import ConfigError
from stream.events.casts import category_names
from stream.sources.files import Rows
from stream.store.database import Store

MAX_SEGMENTS = 100
Values = Callable[[str, ModelConfig, str], list[str]]
"""The values of a field, given the model's name, its config and the field's name."""


def with_segments(models: Mapping[str, ModelConfig], values_of: Values) -> dict[str, ModelConfig]:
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
            expanded |= {f"{_prefix(name, field)}{value}": _segment(model, field, value) for value in values}
    return expanded


def values_in(reference: "Rows | None" = None) -> Values:
    """From the given rows, or else from the model's own reference file."""

    def values_of(_: str, model: ModelConfig, field: str) -> list[str]:
        rows = reference_file(model) if reference is None else reference
        if rows is None:
            raise ConfigError(
                f"segments: with no reference file, list the values, as in {{{field}: [a, b]}}."
            )
        path = next((column.path for column in model.watched if column.name == field), field)
        column = Column(field, path, "categorical", "segments")
        return sorted(read_reference(rows, [column], model.timezone).categories[field].counts())

    return values_of


def stored_segments(config: Config, store: Store, add_new: bool = False) -> Config:
    """The config with the sub-models that are stored and, with `add_new`, those that a changed one needs."""
    names = store.model_names()

    def values_of(name: str, model: ModelConfig, field: str) -> list[str]:
        stored = [
            each.removeprefix(_prefix(name, field)) for each in names if each.startswith(_prefix(name, field))
        ]
        with store.read(name) as ledger:
            is_new = add_new and (not stored or needs_plan(model, ledger))
        return values_in()(name, model, field) if is_new else stored

    return config.model_copy(update={"models": with_segments(config.models, values_of)})


def _prefix(name: str, field: str) -> str:
    return f"{name}{SEGMENT_MARK}{field}="


def _segment(model: ModelConfig, field: str, value: str) -> ModelConfig:
    given = {name: getattr(model, name) for name in model.model_fields_set}
    return ModelConfig(**given | {"segments": {}, "where": {**model.where, field: (value,)}})

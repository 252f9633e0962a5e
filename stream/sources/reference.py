"""From a model's reference to its plan and its judges' first state."""

import logging
from collections import Counter
from pathlib import Path

from stream.config.model import ModelConfig
from stream.config.parts import FLAT
from stream.errors import ConfigError, InputError
from stream.events.batch import REFUSALS, Events, cast_events, matching
from stream.pipeline.editing import is_reference_of
from stream.pipeline.training import Trained, train
from stream.plan.period import Period
from stream.plan.plan import Plan
from stream.sources.files import name_of, read_events, short_name_of
from stream.sources.files.formats import Rows
from stream.sources.segments import Values, segment_of

log = logging.getLogger(__name__)
_MAX_UNREADABLE_SHARE = 0.2


def reference_file(model: ModelConfig) -> Path | None:
    """The reference's path, or None where it is a period of the stream."""
    if not model.reference:
        raise ConfigError("reference: this key is required. Add it, as in {file: reference.parquet}.")
    return model.reference.path


class SharedReading:
    """Keeps the last reference that it read, since a model's segments all have the same one."""

    def __init__(self) -> None:
        self._last: tuple[object, Events] | None = None

    def read(self, rows: Rows, model: ModelConfig) -> Events:
        """A table must stay alive and unchanged between two calls."""
        asked = rows if isinstance(rows, Path) else id(rows), model.columns, model.shape, model.timezone
        last = self._last
        if not last or last[0] != asked:
            last = self._last = asked, read_reference(rows, model)
        return last[1]

    def forget(self) -> None:
        """Frees the rows, and has the file read anew."""
        self._last = None


def reference_events(model: ModelConfig, rows: Rows, shared: SharedReading | None = None) -> Events:
    """The reference's rows that match the model's `where`, of which there must be some."""
    events = shared.read(rows, model) if shared else read_reference(rows, model)
    # A reference is often a plain table, without the envelope's fields that `where` asks about.
    where = {name: values for name, values in model.where.items() if events.categories[name].counts()}
    events = events[matching(events, where)]
    if not len(events):
        raise ConfigError(
            f"where: no row of the reference, {name_of(rows)}, matches it. Give the model its own."
        )
    return events


def values_in(reference: Rows | None = None) -> Values:
    """Finds a field's values in the given rows, or else in the model's own reference file."""

    def values_of(_: str, model: ModelConfig, field: str) -> list[str]:
        rows = reference_file(model) if reference is None else reference
        if rows is None:
            raise ConfigError(
                f"segments: with no reference file, list the values, as in {{{field}: [a, b]}}."
            )
        if not (values := read_reference(rows, segment_of(model, field, "")).categories[field].counts()):
            raise ConfigError(
                f"segments: the reference has no value of {field}. "
                f"Check the name, or list the values, as in {{{field}: [a, b]}}."
            )
        return sorted(values)

    return values_of


def source_of(plan: Plan, config: ModelConfig) -> Path:
    """The file that the plan was fitted to, as far as is known."""
    if file := Path(plan.source_file) if plan.source_file else reference_file(config):
        return file
    raise ConfigError(f"reference: it is not known where {plan.origin} is.")


def is_file_in_force(plan: Plan, config: ModelConfig) -> bool:
    """Whether the plan's file still holds the rows that it was fitted to."""
    return is_reference_of(plan, reference_events(plan.config, source_of(plan, config)), plan.config)


def fit_rows(
    model: ModelConfig,
    rows: Rows,
    now_ms: int,
    source_file: str | None = None,
    shared: SharedReading | None = None,
) -> Trained:
    """Fits a model's plan and detectors to a file or a table."""
    return train(
        model,
        reference_events(model, rows, shared),
        origin=short_name_of(rows),
        fitted_at_ms=now_ms,
        source_file=source_file,
    )


def fit_period(model: ModelConfig, period: Period, now_ms: int) -> Trained:
    """Fits a model's plan and detectors to a period of the stream, whose own windows never alert."""
    return train(model, period.events(), origin=str(period), fitted_at_ms=now_ms, quiet_ms=period.span)


def read_reference(rows: Rows, model: ModelConfig) -> Events:
    """Every readable row as an event. A few malformed rows are logged; many are a `ConfigError`."""
    parts, dropped, columns, zone = [], Counter[str](), model.columns, model.timezone
    try:
        for raw in read_events([rows], columns, model.shape, is_reference=True):
            parts.append(cast_events(raw, columns, zone))
            dropped.update(
                {reason: len(records) for reason, records in raw.dropped.items() if reason in REFUSALS}
            )
    except InputError as error:
        raise ConfigError(f"reference: {error}") from None
    if margins := dropped.pop("margin_row", 0):
        log.warning(
            "%s: left %d row of units, totals or headers out of the reference", name_of(rows), margins
        )
    readable, unreadable = sum(map(len, parts)), dropped.total()
    if unreadable:
        problem = f"{name_of(rows)}: {unreadable:,} of {readable + unreadable:,} rows are malformed"
        if unreadable > _MAX_UNREADABLE_SHARE * (readable + unreadable):
            cause = REFUSALS[dropped.most_common(1)[0][0]]
            advice = (
                f"Mostly {cause}"
                if model.shape != FLAT
                else "Each must have one cell a column, or be one JSON object"
            )
            raise ConfigError(f"reference: {problem}. {advice}.")
        log.warning("%s, and were left out of the reference", problem)
    if not readable:
        raise ConfigError(
            f"reference: {name_of(rows)} has no rows. Give it rows from when the model was sound."
        )
    return Events.join(parts)

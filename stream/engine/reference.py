"""From a model's reference to its plan and the judge's first state."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from stream.config.model import ModelConfig
from stream.errors import ConfigError, InputError
from stream.events.batch import Events, cast_events
from stream.monitor.training import Trained, train
from stream.sources.files import Rows, name_of, read_columns
from stream.store.database import Store
from stream.store.ledger import Ledger

log = logging.getLogger(__name__)
_MOST_UNREADABLE = 0.2


@contextmanager
def about_model(name: str) -> Iterator[None]:
    """Completes the keys in errors from code that sees only one model."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"models.{name}.{error}") from None


def adopt_config(name: str, model: ModelConfig, store: Store, now_ms: int) -> None:
    """The stored plan wins until the model's config changes."""

    def needs_plan(ledger: Ledger) -> bool:
        return ledger.plan_id is None or model.needs_new_plan(ledger.panel(ledger.plan_id).plan.config)

    with store.read(name) as ledger:
        if not needs_plan(ledger):
            return
    with about_model(name):
        trained = fit_reference(model)
    with store.write(name) as ledger:
        if needs_plan(ledger):  # another replica may have been quicker
            ledger.add_plan(trained)
            ledger.read_at_ms, ledger.judged_at_ms = now_ms, ledger.judged_at_ms or now_ms
            log.info("%s: fitted a new plan to the reference", name)


def fit_reference(model: ModelConfig, rows: "Rows | None" = None) -> Trained:
    """`rows` stands in for the reference that the config names."""
    if rows is None:
        if not model.reference:
            raise ConfigError("reference: this key is required. Add it, as in {file: reference.parquet}.")
        rows = model.reference.path
    try:
        events = _read(model, rows)
    except InputError as error:
        raise ConfigError(f"reference: {error}") from None
    return train(model, events)


def _read(model: ModelConfig, rows: Rows) -> Events:
    parts, unreadable = [], 0
    for raw in read_columns(rows, model.columns, is_reference=True):
        parts.append(cast_events(raw, model))
        unreadable += sum(map(len, raw.dropped.values()))
    readable = sum(map(len, parts))
    if unreadable:
        problem = f"{name_of(rows)}: {unreadable:,} of {readable + unreadable:,} rows are malformed"
        if unreadable > _MOST_UNREADABLE * (readable + unreadable):
            raise InputError(f"{problem}. Each row must have one cell a column, or be one JSON object.")
        log.warning("%s, and were left out of the reference", problem)
    if not readable:
        raise InputError(f"{name_of(rows)} has no rows. Give it rows from a time when the model was sound.")
    return Events.join(parts)

"""Bringing a model's stored plan into line with its config.

The reference in force is stored state. Only an edit of `reference` itself replaces it. Any other edit
keeps it, and if that needs rows which are gone, the edit waits.
"""

import logging
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import NamedTuple

from stream.alerts.alert_set import AlertSet
from stream.clock import Clock
from stream.config.edits import Edit, edit_between, refitted, with_thresholds_of
from stream.config.model import ModelConfig
from stream.config.parts import Reference
from stream.errors import ConfigError, StoreError, about_model
from stream.events.batch import Events
from stream.moments import END_OF_TIME_MS, moment
from stream.pipeline.editing import edited, is_reference_of
from stream.pipeline.judging import restart_fold, settle_fold
from stream.pipeline.training import Trained
from stream.pipeline.transaction import JUDGES
from stream.plan.period import Period
from stream.plan.plan import Plan
from stream.service.plans import stored_values
from stream.service.tracker import start_ms_of
from stream.service.warmup import Warmup
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker
from stream.sources.reference import (
    SharedReading,
    fit_period,
    fit_rows,
    is_file_in_force,
    reference_events,
    reference_file,
    source_of,
    values_in,
)
from stream.sources.segments import with_segments
from stream.store.database import Store
from stream.store.transaction import SqlTransaction

log = logging.getLogger(__name__)

Preparation = Generator[bool]
"""It pauses after each step of a warm-up, and says whether that has read all that there is."""
_SAVE_EVERY_MS = 300_000  # the sample may be 100 MB, and what is not saved is only read again
_WARMUP = "warmup"


class Sources(NamedTuple):
    """What a preparation reads and writes."""

    store: Store
    broker: Broker
    formats: Formats
    clock: Clock
    references: SharedReading


def prepare(name: str, config: ModelConfig, sources: Sources, is_final: Callable[[], bool]) -> Preparation:
    """Raises ConfigError, with the model's key in front, if it cannot be done."""
    with about_model(name), sources.store.write(name) as transaction:
        _apply_thresholds(transaction, config, sources.clock())
        old, old_id, start_ms = transaction.trained(), transaction.plan_id, start_ms_of(config, transaction)
        edit = edit_between(old.alert_set.plan.config, config) if old else Edit.REFERENCE
        if edit <= Edit.THRESHOLDS:
            _forget_warmup(transaction)  # of an edit that was undone
            return

    def gather(reference: Reference, since_ms: int | None = None) -> Generator[bool, None, Period | None]:
        return _gather(
            name,
            old_id,
            Warmup(config, reference, sources.broker, sources.formats, sources.clock),
            since_ms,
            sources,
            is_final,
        )

    with about_model(name):
        if old and old_id and edit < Edit.REFERENCE:
            rows = None
            if edit >= Edit.WINDOW:
                rows = yield from _rows_in_force(
                    old.alert_set.plan, config, gather, must=edit is Edit.FITTING
                )
            trained = edited(old, old_id, config, rows)
        elif file := reference_file(config):
            trained = fit_rows(config, file, sources.clock(), shared=sources.references)
        else:
            assert config.reference
            log.info("%s: gathering its reference from %s", name, " and ".join(config.topics))
            if not (
                period := (yield from gather(config.reference, start_ms if config.reference.first else None))
            ):
                return
            trained = fit_period(config, period, sources.clock())
    with sources.store.write(name) as transaction:
        if _is_unchanged(transaction, old_id):
            adopt(transaction, trained, sources.clock())


def segments_to_run(name: str, model: ModelConfig, store: Store) -> dict[str, ModelConfig]:
    """The model and its segments. Its reference file says which there are only when that is to be fitted."""

    def values_of(name: str, model: ModelConfig, field: str) -> list[str]:
        stored = stored_values(store.model_names(), name, field)
        with store.read(name) as transaction:
            in_force = transaction.plan_id and transaction.alert_set(transaction.plan_id).plan.config
        is_kept = stored and in_force and edit_between(in_force, model) < Edit.REFERENCE
        return (
            stored if is_kept or (stored and not reference_file(model)) else values_in()(name, model, field)
        )

    return with_segments({name: model}, values_of)


def adopt(transaction: SqlTransaction, trained: Trained, now_ms: int) -> None:
    """Stores the plan as the model's newest."""
    transaction.add_plan(trained)
    _forget_warmup(transaction)
    transaction.added_at_ms = transaction.added_at_ms or now_ms
    transaction.read_at_ms, transaction.judged_at_ms = (
        transaction.read_at_ms or now_ms,
        transaction.judged_at_ms or now_ms,
    )
    log.info("%s: has a new plan, with %s as its reference", transaction.model, trained.alert_set.plan.origin)


def _is_unchanged(transaction: SqlTransaction, old_id: int | None) -> bool:
    """False if another replica or a command has given the model a plan, or has removed it."""
    return transaction.exists and transaction.plan_id == old_id


def _forget_warmup(transaction: SqlTransaction) -> None:
    transaction.checkpoints.keep_only(_WARMUP, ())
    transaction.standing.warmup = None


def _apply_thresholds(transaction: SqlTransaction, config: ModelConfig, now_ms: int) -> None:
    """At once, and in place. What was judged under the old ones stands."""
    if plan_id := transaction.plan_id:
        plan = transaction.alert_set(plan_id).plan
        if edit_between(plan.config, revised := with_thresholds_of(plan.config, config)) is Edit.THRESHOLDS:
            if edit_between(revised, config) is Edit.TIMING:
                AlertSet(plan.replace(config=revised)).check_limits()  # else the plan to come does it
            judges = [judge for judge in JUDGES if transaction.folds[judge].plan_id == plan_id]
            for judge in judges:
                settle_fold(transaction, judge, now_ms)
            transaction.revise_plan(plan_id, plan.replace(config=revised))
            for judge in judges:
                restart_fold(transaction, judge, plan_id)


def _rows_in_force(
    plan: Plan,
    config: ModelConfig,
    gather: Callable[[Reference], Generator[bool, None, Period | None]],
    must: bool,
) -> Generator[bool, None, Events | None]:
    """The rows that the plan was fitted to. If they are gone, None, or with `must` a ConfigError."""
    try:
        if plan.quiet_ms:
            period = yield from gather(
                Reference.model_validate(dict(zip(("from", "to"), map(moment, plan.quiet_ms), strict=True)))
            )
            rows = period.events() if period else None
            is_same = rows is not None and is_reference_of(plan, rows, config)
        else:
            rows, is_same = reference_events(config, source_of(plan, config)), is_file_in_force(plan, config)
        cause = f"{plan.origin} no longer has the rows that it had."
    except ConfigError as error:
        rows, is_same, cause = None, False, str(error)
    if must and not is_same:
        raise ConfigError(
            f"{refitted(plan.config, config)[0]}: this edit needs the reference's rows, "
            f"and is not in force: {cause} "
            "Undo it, or give the model a reference with `driftgauge reference set`."
        )
    return rows if is_same else None


def _gather(
    name: str,
    old_id: int | None,
    warmup: Warmup,
    since_ms: int | None,
    sources: Sources,
    is_final: Callable[[], bool],
) -> Generator[bool, None, Period | None]:
    """Returns None if the model has got another plan meanwhile, or has been removed."""
    store, clock = sources.store, sources.clock
    with closing(warmup):
        with store.read(name) as transaction:
            saved = (
                transaction.checkpoints.load(_WARMUP, 0) if transaction.checkpoints.starts(_WARMUP) else None
            )
        warmup.start(saved, since_ms)
        saved_at_ms, is_complete = -END_OF_TIME_MS, False

        def report(must_save: bool) -> bool:
            state = warmup.state() if must_save else None
            with store.write(name) as transaction:
                if is_unchanged := _is_unchanged(transaction, old_id):
                    transaction.standing.warmup = warmup.progress
                    if state:
                        transaction.checkpoints.save(_WARMUP, 0, state)
                return is_unchanged

        while not is_complete:
            is_complete = warmup.step(is_final())
            must_save = is_complete or (warmup.is_caught_up and clock() - saved_at_ms > _SAVE_EVERY_MS)
            saved_at_ms = clock() if must_save else saved_at_ms
            if not report(must_save):
                return None
            try:
                if not is_complete:
                    yield warmup.is_caught_up
            except GeneratorExit:
                with suppress(StoreError):
                    report(must_save=True)
                raise
    return warmup.period

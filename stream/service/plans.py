"""Which models and plans the store holds, and when the config calls for new ones."""

import logging

from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.metrics.catalogue import with_every_part
from stream.pipeline.training import Trained
from stream.sources.segments import prefix_of, values_in, with_segments
from stream.store.database import Store
from stream.store.transaction import SqlTransaction

log = logging.getLogger(__name__)


def needs_plan(model: ModelConfig, transaction: SqlTransaction) -> bool:
    """The stored plan wins until the model's config changes."""
    plan_id = transaction.plan_id
    return plan_id is None or model.needs_new_plan(transaction.alert_set(plan_id).plan.config)


def add_new_parts(transaction: SqlTransaction) -> None:
    """Makes room in the stored plans for the sums of metrics that were added since they were fitted."""
    for span in transaction.plans():
        if (plan := with_every_part(span.alert_set.plan)).part_sizes != span.alert_set.plan.part_sizes:
            transaction.revise_plan(span.id, plan)


def adopt(name: str, trained: Trained, store: Store, only_if_needed: bool = True) -> None:
    """Stores the plan as the model's newest; by default, only if its config still calls for one."""
    plan = trained.alert_set.plan
    with store.write(name) as transaction:
        # Another replica may have been quicker.
        if not only_if_needed or needs_plan(plan.config, transaction):
            transaction.add_plan(trained)
            transaction.read_at_ms = plan.fitted_at_ms
            transaction.judged_at_ms = transaction.judged_at_ms or plan.fitted_at_ms
            log.info("%s: fitted a new plan to %s", name, plan.origin)


def stored_segments(config: Config, store: Store, add_new: bool = False) -> Config:
    """The config with the sub-models that are stored and, with `add_new`, those that a changed one needs."""
    names = store.model_names()

    def values_of(name: str, model: ModelConfig, field: str) -> list[str]:
        prefix = prefix_of(name, field)
        stored = [segment.removeprefix(prefix) for segment in names if segment.startswith(prefix)]
        with store.read(name) as transaction:
            is_new = add_new and (not stored or needs_plan(model, transaction))
        return values_in()(name, model, field) if is_new else stored

    return config.model_copy(update={"models": with_segments(config.models, values_of)})

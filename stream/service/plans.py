"""Which models and plans the store holds."""

from collections.abc import Iterable

from stream.config.root import Config
from stream.metrics.catalogue import with_every_part
from stream.sources.segments import prefix_of, with_segments
from stream.store.database import Store
from stream.store.transaction import SqlTransaction


def add_new_parts(transaction: SqlTransaction) -> None:
    """Makes room in the stored plans for the sums of metrics that were added since they were fitted."""
    for span in transaction.plans():
        if (plan := with_every_part(span.alert_set.plan)).part_sizes != span.alert_set.plan.part_sizes:
            transaction.revise_plan(span.id, plan)


def stored_segments(config: Config, store: Store) -> Config:
    """The config with its segments: those that it lists, or else those that are stored."""
    names = store.model_names()
    models = with_segments(config.models, lambda name, _, field: stored_values(names, name, field))
    return config.model_copy(update={"models": models})


def stored_values(names: Iterable[str], name: str, field: str) -> list[str]:
    """Of that field, among the names of a model's segments."""
    prefix = prefix_of(name, field)
    return [segment.removeprefix(prefix) for segment in names if segment.startswith(prefix)]

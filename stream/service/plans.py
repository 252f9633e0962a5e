"""Which models and plans the store holds."""

from collections.abc import Iterable

from stream.config.edits import Edit, edit_between
from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.metrics.catalogue import with_every_part
from stream.sources.reference import reference_file
from stream.sources.segments import prefix_of, values_in, with_segments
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
    models = with_segments(config.models, lambda name, _, field: _stored_values(names, name, field))
    return config.model_copy(update={"models": models})


def segments_to_run(name: str, model: ModelConfig, store: Store) -> dict[str, ModelConfig]:
    """The model and its segments. Its reference file says which there are only when that is to be fitted."""

    def values_of(name: str, model: ModelConfig, field: str) -> list[str]:
        stored = _stored_values(store.model_names(), name, field)
        with store.read(name) as transaction:
            in_force = transaction.plan_id and transaction.alert_set(transaction.plan_id).plan.config
        is_kept = stored and in_force and edit_between(in_force, model) < Edit.REFERENCE
        return (
            stored if is_kept or (stored and not reference_file(model)) else values_in()(name, model, field)
        )

    return with_segments({name: model}, values_of)


def _stored_values(names: Iterable[str], name: str, field: str) -> list[str]:
    prefix = prefix_of(name, field)
    return [segment.removeprefix(prefix) for segment in names if segment.startswith(prefix)]

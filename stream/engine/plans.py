"""Which models and plans the store holds, and when the config calls for new ones."""

import logging

from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.engine.segments import prefix_of, values_in, with_segments
from stream.monitor.training import Trained
from stream.store.database import Store
from stream.store.ledger import Ledger

log = logging.getLogger(__name__)


def needs_plan(model: ModelConfig, ledger: Ledger) -> bool:
    """The stored plan wins until the model's config changes."""
    return ledger.plan_id is None or model.needs_new_plan(ledger.panel(ledger.plan_id).plan.config)


def adopt(name: str, trained: Trained, store: Store, only_if_needed: bool = True) -> None:
    plan = trained.panel.plan
    with store.write(name) as ledger:
        if not only_if_needed or needs_plan(plan.config, ledger):  # another replica may have been quicker
            ledger.add_plan(trained)
            ledger.read_at_ms, ledger.judged_at_ms = (
                plan.fitted_at_ms,
                ledger.judged_at_ms or plan.fitted_at_ms,
            )
            log.info("%s: fitted a new plan to %s", name, plan.origin)


def stored_segments(config: Config, store: Store, add_new: bool = False) -> Config:
    """The config with the sub-models that are stored and, with `add_new`, those that a changed one needs."""
    names = store.model_names()

    def values_of(name: str, model: ModelConfig, field: str) -> list[str]:
        stored = [
            each.removeprefix(prefix_of(name, field))
            for each in names
            if each.startswith(prefix_of(name, field))
        ]
        with store.read(name) as ledger:
            is_new = add_new and (not stored or needs_plan(model, ledger))
        return values_in()(name, model, field) if is_new else stored

    return config.model_copy(update={"models": with_segments(config.models, values_of)})

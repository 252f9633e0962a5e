"""Fitting a plan to the rows of a reference."""

import numpy as np

from stream.config.model import Column, ModelConfig
from stream.errors import ConfigError, suggest
from stream.events.batch import Events
from stream.events.casts import category_names
from stream.windows.binning import MAX_CATEGORIES, OWN_BIN_CATEGORIES, Bins, CategoryBins, NumericBins
from stream.windows.plan import Plan
from stream.windows.summary import as_one_window, summarise

_MOST_INVALID = 0.2
_DEFAULT_FAVOURABLE = ("1", "true")


def fit_plan(model: ModelConfig, reference: Events) -> Plan:
    fields = [_fit_bins(model, column, reference) for column in model.watched]
    plan = Plan(config=model, fields=fields, favourable=_favourable(model, fields), reference_summary=[])
    (summary,) = summarise(plan, reference, as_one_window(len(reference)))
    return plan.model_copy(update={"reference_summary": np.nan_to_num(summary).tolist()})


def _fit_bins(model: ModelConfig, column: Column, reference: Events) -> Bins:
    empty = ConfigError(f'{column.key}: the reference has no value for "{column.path}". Check the name.')
    if column.type == "numeric":
        values = reference.numbers[column.name]
        if (invalid := np.isinf(values).sum()) > _MOST_INVALID * np.sum(~np.isnan(values)):
            raise ConfigError(
                f"{column.key}: {invalid:,} of the reference's {len(values):,} values are not numbers. "
                "Remove units and signs such as $ and %, or make the feature categorical."
            )
        if not np.isfinite(values).any():
            raise empty
        feature = model.features.get(column.name)
        return NumericBins.fit(column.name, values, feature.edges if feature else None)
    counts = reference.categories[column.name].counts()
    if not counts:
        raise empty
    if len(counts) > MAX_CATEGORIES:
        raise ConfigError(
            f"{column.key}: the reference has {len(counts):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. Leave out ids and free text; make quantities numeric."
        )
    return CategoryBins.fit(column.name, counts)


def _favourable(model: ModelConfig, fields: list[Bins]) -> list[int]:
    decision = next((bins for bins in fields if bins.name == "decision"), None)
    if not model.fields.decision or not isinstance(decision, CategoryBins):
        return []
    known = decision.categories[:OWN_BIN_CATEGORIES]
    wanted = category_names(model.favourable or _DEFAULT_FAVOURABLE)
    for value in wanted if model.favourable else ():
        if value not in known:
            raise ConfigError(
                f'favourable: no decision in the reference is "{value}". {suggest(value, known)}'
            )
    return [code for code, value in enumerate(known) if value in wanted]

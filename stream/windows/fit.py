"""Fitting a plan to the rows of a reference."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from detectors.arrays import Floats, Ints
from stream.config.model import Column, ModelConfig
from stream.errors import ConfigError, suggest
from stream.events.batch import Events
from stream.events.casts import category_names
from stream.events.times import EARLIEST_MS
from stream.windows.binning import MAX_CATEGORIES, OWN_BIN_CATEGORIES, Bins, CategoryBins, NumericBins
from stream.windows.plan import Plan
from stream.windows.summary import as_one_window, summarise

MAX_PAIRED_FEATURES = 32
_MOST_TIED = 0.8  # past this, a product of ranks is a rare event and no fair measure of dependence
_MOST_INVALID = 0.2
_DEFAULT_FAVOURABLE = ("1", "true")


def fit_plan(model: ModelConfig, reference: Events) -> Plan:
    fields = [_fit_bins(model, column, reference) for column in model.watched]
    codes = {bins.name: bins.codes(reference) for bins in fields if bins.type == "numeric"}
    ranks = _centred_ranks([bins for bins in fields if bins.name in model.features], codes)
    dated_ms = reference.times_ms[reference.times_ms >= EARLIEST_MS]
    plan = Plan(
        config=model,
        fields=fields,
        favourable=_favourable(model, fields),
        reference_span_ms=(dated_ms.min(), dated_ms.max()) if len(dated_ms) else None,
        centred_ranks={name: each.tolist() for name, each in ranks.items()},
        product_variances=_product_variances([each[codes[name]] for name, each in ranks.items()]),
    )
    (summary,) = summarise(plan, reference, as_one_window(len(reference)))
    return plan.model_copy(update={"reference_summary": np.nan_to_num(summary).tolist()})


def _centred_ranks(features: list[Bins], codes: Mapping[str, Ints]) -> dict[str, Floats]:
    """A missing value has the middle rank. Rounding to a power of two makes the sums of products exact."""
    ranks: dict[str, Floats] = {}
    for bins in features:
        if bins.type == "numeric" and len(ranks) < MAX_PAIRED_FEATURES:
            counts = np.bincount(codes[bins.name], minlength=bins.value_bins)[: bins.value_bins]
            if (
                counts.max() <= _MOST_TIED * len(codes[bins.name])
                and counts.sum() > len(codes[bins.name]) / 2
            ):
                centred = (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5
                ranks[bins.name] = np.append(np.round(centred * 1024) / 1024, [0, 0])
    return ranks if len(ranks) > 1 else {}


def _product_variances(ranks: list[Floats]) -> list[float]:
    """At least half of what independence gives, which a small or lockstep reference can understate."""
    return [
        float(np.max([np.var(a * b), np.mean(a**2) * np.mean(b**2) / 2, 1e-6]))
        for a, b in combinations(ranks, 2)
    ]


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

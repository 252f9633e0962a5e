"""Fitting a plan to the rows of a reference."""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from detectors.arrays import Floats, Ints
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.errors import ConfigError, suggest
from stream.events.batch import Events
from stream.events.casts import FALSE, NO_VALUE, TRUE, category_names, with_twins
from stream.events.times import EARLIEST_MS
from stream.windows.binning import MAX_CATEGORIES, OWN_BIN_CATEGORIES, Bins, CategoryBins, NumericBins
from stream.windows.cohort import Cohort
from stream.windows.fit_labels import fit_labelling
from stream.windows.groups import fit_attributes
from stream.windows.labelling import positive_decisions
from stream.windows.plan import Plan
from stream.windows.summary import as_one_window, summarise, summarise_windows

MAX_PAIRED_FEATURES = 32
_MOST_TIED = 0.8  # past this, a product of ranks is a rare event and no fair measure of dependence
_MOST_FINGERPRINTS = 10_000
_MOST_INVALID = 0.2


def fit_plan(model: ModelConfig, reference: Events) -> tuple[Plan, Cohort | None]:
    """The plan, and a sample of the reference's labelled rows."""
    fields = [_fit_bins(model, column, reference) for column in model.watched]
    codes = {bins.name: bins.codes(reference) for bins in fields}
    ranks = _centred_ranks([bins for bins in fields if bins.name in model.features], codes)
    dated_ms = reference.times_ms[reference.times_ms >= EARLIEST_MS]
    plan = Plan(
        config=model,
        fields=fields,
        favourable=_decisions(model, fields, "favourable", model.favourable),
        positive=_positive(model, fields),
        attributes=fit_attributes(model, reference),
        labelling=fit_labelling(model, fields, codes, reference) if model.has_labels else None,
        reference_span_ms=(dated_ms.min(), dated_ms.max()) if len(dated_ms) else None,
        centred_ranks={name: each.tolist() for name, each in ranks.items()},
        product_variances=_product_variances([each.take(codes[name]) for name, each in ranks.items()]),
    )
    (whole,) = summarise(plan, reference, as_one_window(len(reference)))
    dated = summarise_windows(
        plan.but(labelling=None, centred_ranks={}), reference[reference.times_ms >= EARLIEST_MS]
    )
    windows = {
        part.window.start_ms: plan.fingerprint(part.summary) for part in islice(dated, _MOST_FINGERPRINTS)
    }
    return plan.but(
        reference_summary=np.nan_to_num(whole.summary).tolist(), reference_windows=windows
    ), whole.rows


def _centred_ranks(features: list[Bins], codes: Mapping[str, Ints]) -> dict[str, Floats]:
    """A missing value has the middle rank. Rounding to a power of two makes the sums of products exact."""
    ranks: dict[str, Floats] = {}
    for bins in features:
        if bins.type == "numeric" and len(ranks) < MAX_PAIRED_FEATURES:
            counts = np.bincount(codes[bins.name], minlength=bins.value_bins)[: bins.value_bins]
            if counts.max() <= _MOST_TIED * counts.sum() and counts.sum() > len(codes[bins.name]) / 2:
                centred = (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5
                ranks[bins.name] = np.append(np.round(centred * 1024) / 1024, [0, 0])
    return ranks if len(ranks) > 1 else {}


def _product_variances(ranks: list[Floats]) -> list[float]:
    """At least half of what independence gives, which a small or lockstep reference can understate."""
    if not ranks:
        return []
    plain = np.array(ranks)
    squared, rows = plain**2, plain.shape[1]
    variances = squared @ squared.T / rows - (plain @ plain.T / rows) ** 2
    independent = np.outer(squared.mean(axis=1), squared.mean(axis=1))
    return list(np.maximum(variances, independent / 2).clip(1e-6)[np.triu_indices(len(ranks), 1)])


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
        for_auc = column.role == "score" and model.task == "binary" and model.has_labels
        return NumericBins.fit(column.name, values, feature.edges if feature else None, for_auc)
    counts = reference.categories[column.name].counts()
    if not counts:
        raise empty
    if len(counts) > MAX_CATEGORIES:
        raise ConfigError(
            f"{column.key}: the reference has {len(counts):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. Leave out ids and free text; make quantities numeric."
        )
    if column.role == "decision" and model.fields.decision:
        # A decision that the config names is known, though this reference may happen to lack it.
        for named in map(category_names, (model.favourable or (), model.fields.decision.positive or ())):
            if set(known := with_twins(counts)) & set(named):
                counts |= {name: 0 for name in named if name not in known}
        for only, other in ((FALSE, TRUE), (TRUE, FALSE)):
            if set(counts) <= set(only):
                counts[other[only.index(next(iter(counts)))]] = 0
    return CategoryBins.fit(column.name, counts)


def _decisions(model: ModelConfig, fields: list[Bins], key: str, named: tuple[str, ...] | None) -> list[int]:
    """The codes of the decisions that are named under `key`; by default, of 1 and true."""
    decision = fields[-1]
    if not model.has_classes or not isinstance(decision, CategoryBins):
        return []
    known, wanted = decision.categories[:OWN_BIN_CATEGORIES], with_twins(category_names(named or TRUE))
    if named and not set(wanted) & set(known):
        raise ConfigError(
            f'{key}: no decision in the reference is "{wanted[0]}". {suggest(wanted[0], known)}'
        )
    return [code for code, value in enumerate(known) if value in wanted]


def _positive(model: ModelConfig, fields: list[Bins]) -> list[int]:
    decision = fields[-1]
    if not model.fields.decision or not isinstance(decision, CategoryBins):
        return []
    named = positive_decisions(model, decision.categories)
    values = set(decision.categories) - set(NO_VALUE)
    is_coded = values & {*TRUE} and values & {*FALSE, "-1"}
    if not named and model.has_labels and model.task == "binary" and not is_coded:
        raise ConfigError(
            f"fields.decision: the decisions are not 0 and 1 but {', '.join(decision.categories[:5])}. "
            "Say which predict label 1, as in {from: decision, positive: [DECLINE]}."
        )
    return _decisions(model, fields, "fields.decision.positive", named)

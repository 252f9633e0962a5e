"""Fitting a plan to the rows of a reference."""

from collections.abc import Mapping

import numpy as np

from detectors.arrays import Floats, Ints
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.errors import ConfigError, suggest
from stream.events.batch import Events
from stream.events.casts import FALSE, NO_VALUE, TRUE, category_names, with_twins
from stream.events.times import EARLIEST_MS
from stream.plan.fields import FIELD_TYPES, StoredField
from stream.plan.fields.base import Field
from stream.plan.fields.categorical import OWN_BIN_CATEGORIES, CategoricalField
from stream.plan.fit_labels import fit_labelling, with_outcome_model
from stream.plan.groups import fit_attributes
from stream.plan.labelling import positive_decisions
from stream.plan.pairs import fit_pairs
from stream.plan.plan import Plan
from stream.plan.surrogate import Surrogate

MAX_PAIRED_FEATURES = 32
_MOST_SLICES = 24
_SLICE_SHARES = (0.03, 0.8)
_MOST_TIED = 0.8  # past this, a product of ranks is a rare event and no fair measure of dependence


def fit_plan(model: ModelConfig, reference: Events, kept: Mapping[str, StoredField] = {}) -> Plan:
    """A plan that is yet to get the reference's summary. The fields in `kept` keep their bins."""
    fields = [kept.get(column.name) or fit_field(model, column, reference) for column in model.watched]
    plan = Plan(config=model, fields=fields)
    dated_ms, decision = reference.times_ms[reference.times_ms >= EARLIEST_MS], plan.roles.decision
    plan = plan.replace(
        favourable=_decisions(decision, "favourable", model.favourable) if decision else [],
        positive=_positive(model, decision) if decision else [],
        attributes=fit_attributes(model, reference),
        reference_span_ms=(dated_ms.min(), dated_ms.max()) if len(dated_ms) else None,
    )
    codes, features = plan.codes(reference), [plan.by_name[name] for name in model.features]
    ranks = _centred_ranks(features, codes)
    plan = plan.replace(
        labelling=fit_labelling(plan, codes, reference) if model.has_labels else None,
        centred_ranks={name: by_code.tolist() for name, by_code in ranks.items()},
        product_variances=_product_variances([by_code.take(codes[name]) for name, by_code in ranks.items()]),
    )
    paired = features[:MAX_PAIRED_FEATURES] if not all(field.is_ordered for field in features) else []
    return plan.replace(
        labelling=with_outcome_model(plan, codes, reference),
        rare_pairs=fit_pairs([field.axis(reference, is_feature=True) for field in paired], codes),
        surrogate=_surrogate(plan, features, codes, reference) if features else None,
        slices=_slices(plan, features, codes) if features else [],
    )


def fit_field(model: ModelConfig, column: Column, reference: Events) -> StoredField:
    """Raises ConfigError if the reference has no value for it."""
    if field := FIELD_TYPES[column.type].fit(model, column, reference):
        return field
    raise ConfigError(f'{column.key}: the reference has no value for "{column.path}". Check the name.')


def _surrogate(
    plan: Plan, features: list[Field], codes: Mapping[str, Ints], reference: Events
) -> Surrogate | None:
    output = plan.config.prediction or (plan.roles.decision and plan.roles.decision.name)
    return Surrogate.fit(features, codes, output, plan.outputs(reference, codes)) if output else None


def _slices(plan: Plan, features: list[Field], codes: Mapping[str, Ints]) -> list[tuple[str, int]]:
    """Every field's commonest comes before any field's second, and so on."""
    named = {f"({own.name})": len(own.named) for own in plan.attributes if not own.parts}
    named |= {own.name: own.single_value_bins for own in features if f"({own.name})" not in named}
    found = []
    for name, size in named.items():
        shares = np.bincount(codes[name], minlength=size)[:size] / len(codes[name]) if size else np.zeros(0)
        common = [
            code
            for code in np.argsort(-shares, kind="stable").tolist()
            if _SLICE_SHARES[0] <= shares[code] <= _SLICE_SHARES[1]
        ]
        found += [(place, name, code) for place, code in enumerate(common)]
    return [(name, code) for _, name, code in sorted(found, key=lambda own: own[0])[:_MOST_SLICES]]


def _centred_ranks(features: list[Field], codes: Mapping[str, Ints]) -> dict[str, Floats]:
    """A missing value has the middle rank. Rounding to a power of two makes the sums of products exact."""
    ranks: dict[str, Floats] = {}
    for field in features:
        if field.is_ordered and len(ranks) < MAX_PAIRED_FEATURES:
            counts = np.bincount(codes[field.name], minlength=field.value_bins)[: field.value_bins]
            if counts.max() <= _MOST_TIED * counts.sum() and counts.sum() > len(codes[field.name]) / 2:
                centred = (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5
                ranks[field.name] = np.append(np.round(centred * 1024) / 1024, [0, 0])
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


def _decisions(decision: CategoricalField, key: str, named: tuple[str, ...] | None) -> list[int]:
    """The codes of the decisions that are named under `key`; by default, of 1 and true."""
    known, wanted = decision.categories[:OWN_BIN_CATEGORIES], with_twins(category_names(named or TRUE))
    if named and not set(wanted) & set(known):
        hint = suggest(wanted[0], known)
        raise ConfigError(f'{key}: no decision in the reference is "{wanted[0]}". {hint}')
    return [code for code, value in enumerate(known) if value in wanted]


def _positive(model: ModelConfig, decision: CategoricalField) -> list[int]:
    named = positive_decisions(model, decision.categories)
    values = set(decision.categories) - set(NO_VALUE)
    is_coded = values & {*TRUE} and values & {*FALSE, "-1"}
    if not named and model.has_labels and model.task == "binary" and not is_coded:
        raise ConfigError(
            f"fields.decision: the decisions are not 0 and 1 but {', '.join(decision.categories[:5])}. "
            "Say which predict label 1, as in {from: decision, positive: [DECLINE]}."
        )
    return _decisions(decision, "fields.decision.positive", named)

"""Choosing, from a reference, the axes along which labels will be compared."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import scipy

from detectors.arrays import Floats, Ints
from stream.config.model import ModelConfig
from stream.errors import ConfigError, suggest
from stream.events.batch import Events
from stream.events.casts import NO_VALUE, Categories, by_value
from stream.plan.fields.base import ABSENT
from stream.plan.fields.categorical import CategoricalField
from stream.plan.labelling import (
    ERROR_RANGE_SD,
    MISCODED,
    Labelling,
    absent_label,
    can_be_labelled,
    predictions_in,
    read_labels,
)
from stream.plan.outcome import OutcomeModel, calibrated
from stream.plan.plan import Plan

MAX_AXES = 24
MAX_CLASSES = 100
_FEWEST_LABELS = 100
_WILD_ERROR = 10  # times the ninth decile of the errors' sizes: 16 standard deviations, if they are normal


def fit_labelling(plan: Plan, codes: Mapping[str, Ints], reference: Events) -> Labelling:
    """Raises ConfigError where the reference's labels do not suit the task."""
    model, (score, decision) = plan.config, plan.roles
    labels = read_labels(model, model.fields.label, reference)
    given = reference.labels.counts() if isinstance(reference.labels, Categories) else {}
    if model.task == "binary":
        _check_binary(model, given, labels)
    labels = np.where(labels == MISCODED, np.nan, labels)
    predictions = predictions_in(model, reference)
    axes = [plan.by_name[name].axis(reference, is_feature=True) for name in model.features]
    guide = labels if model.task != "multiclass" and not np.isnan(labels).all() else predictions
    axes.sort(key=lambda axis: -_explained(axis.bins[codes[axis.field]], guide))
    outputs = [column.name for column in model.watched if column.role in ("score", "decision")]
    output_axes = [plan.by_name[name].axis(reference, is_feature=False) for name in outputs[:1]]
    is_scored = model.task != "regression" and score
    return Labelling(
        axes=[*output_axes, *axes[:MAX_AXES]],
        classes=_classes(decision, given) if decision and model.task == "multiclass" else [],
        negatives=_negatives(reference, labels) if model.task == "binary" and model.positive_labels else [],
        is_probability=bool(is_scored and np.nanmin(predictions) >= 0 and np.nanmax(predictions) <= 1),
        error_sd=_error_sd(labels, predictions) if model.task == "regression" else 1,
    )


def with_outcome_model(plan: Plan, codes: Mapping[str, Ints], reference: Events) -> Labelling | None:
    """The plan's labelling. It has no outcome model if the reference has too few labels."""
    model, labelling = plan.config, plan.labelling
    if not labelling or not (model.prediction or plan.roles.decision):
        return labelling
    labels = read_labels(model, model.fields.label, reference, labelling)
    if np.isfinite(labels).any():
        labels = np.where(np.isnan(labels), absent_label(model), labels)
    is_known = np.isfinite(labels) & can_be_labelled(model, reference)
    if model.task == "regression":
        labels = np.minimum(
            np.abs(labels - predictions_in(model, reference)) / labelling.error_sd, ERROR_RANGE_SD
        )
    elif model.task == "multiclass":
        labels = (labelling.class_of(labels) == plan.decided_class(codes)).astype(float)
    target = np.where(is_known, labels, np.nan)
    if np.isfinite(target).sum() < _FEWEST_LABELS:
        return labelling
    names = [axis.field for axis in labelling.axes] + [own.name for own in [plan.roles.decision] if own]
    fields, leading = [plan.by_name[name] for name in dict.fromkeys(names)], codes[names[0]]
    if model.task == "regression":
        start = np.full(len(labelling.leading.scores), np.log(np.nanmean(target) + 1e-9))
    else:
        start = calibrated(_log_odds(plan, labelling, leading, reference), leading, target)
    outcome = OutcomeModel.fit(fields, codes, target, start, "log" if model.task == "regression" else "logit")
    return labelling.model_copy(update={"outcome": outcome})


def _log_odds(plan: Plan, labelling: Labelling, codes: Ints, reference: Events) -> Floats:
    """For each code of the leading field, a number along which the label's log odds run about straight."""
    if not (score := plan.roles.score):
        return 1.0 * np.isin(np.arange(len(labelling.leading.scores)), plan.positive)
    if not labelling.is_probability:
        return np.array(labelling.leading.scores)
    rows, scores = (
        np.bincount(codes, minlength=score.value_bins + 2),
        np.nan_to_num(predictions_in(plan.config, reference)),
    )
    middles = np.convolve([score.edges[0], *score.edges, score.edges[-1]], [0.5, 0.5], "valid")
    means = np.where(rows > 0, np.bincount(codes, scores, len(rows)) / np.maximum(rows, 1), [*middles, 0, 0])
    means[ABSENT] = scores.mean()
    return np.asarray(scipy.special.logit(means.clip(1e-4, 1 - 1e-4)))


def _check_binary(model: ModelConfig, given: Mapping[str, int], labels: Floats) -> None:
    values = {name: count for name, count in given.items() if name not in NO_VALUE}
    if model.positive_labels and len(values) > 1 and not np.any(labels == 1):
        wanted = model.positive_labels[0]
        raise ConfigError(
            f'fields.label.positive: no label in the reference is "{wanted}". {suggest(wanted, values)}'
        )
    # Beside both 0 and 1, some other value may mean "not known yet". In place of either, it is a coding.
    others = sum(values.values()) - np.isfinite(labels).sum()
    if others > np.isfinite(labels).sum() or (others > 0 and not np.isin([0, 1], labels).all()):
        raise ConfigError(
            f"fields.label: the reference's labels are not 0 and 1 but {', '.join(list(values)[:5])}. "
            "Say which are label 1, as in {from: outcome, positive: [default]}, or set another task."
        )


def _negatives(reference: Events, labels: Floats) -> list[str]:
    return list(reference.labels[labels == 0].counts()) if isinstance(reference.labels, Categories) else []


def _classes(decision: CategoricalField, labels: Mapping[str, int]) -> list[str]:
    known = {*by_value(pa.array(decision.categories, pa.string())).to_pylist(), *NO_VALUE}
    values = by_value(pa.array(list(labels), pa.string())).to_pylist()
    never_decided = [name for name, value in zip(labels, values, strict=True) if value not in known]
    if (count := len(decision.categories) + len(never_decided)) > MAX_CLASSES:
        raise ConfigError(f"task: the reference has {count:,} classes, and the limit is {MAX_CLASSES}.")
    return [*decision.categories, *never_decided]


def _error_sd(labels: Floats, predictions: Floats) -> float:
    """With no labels yet, half the spread of the predictions is a fair guess."""
    errors = (labels - predictions)[~np.isnan(labels - predictions)]
    sizes = np.abs(errors if len(errors) > 1 else (predictions - np.nanmedian(predictions)) / 2)
    if not np.any(sizes > 0):
        return 1
    # One sentinel among the labels would else set the scale, and hide every real error under it.
    largest = _WILD_ERROR * np.quantile(sizes[sizes > 0], 0.9, method="lower")
    return float(largest * np.sqrt(np.nanmean(np.minimum(sizes / largest, 1) ** 2)))


def _explained(bins: Ints, guide: Floats) -> float:
    """How much of the guide's variance the bins explain, beyond what as many random bins would."""
    known = ~np.isnan(guide)
    if known.sum() < 2:
        return 0
    centred = guide[known] - guide[known].mean()
    rows, sums = np.bincount(bins[known]), np.bincount(bins[known], centred)
    return float(np.sum(sums[rows > 0] ** 2 / rows[rows > 0] - centred.var()))

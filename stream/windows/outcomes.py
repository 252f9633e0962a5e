"""What labelled decisions add to their window's summary, and the bounded sample that is kept of them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, Ints
from stream.events.batch import Events
from stream.events.identity import NO_ID, among_lowest
from stream.plan.labelling import (
    ERROR_RANGE_SD,
    MISCODED,
    Labelling,
    absent_label,
    can_be_labelled,
    predictions_in,
    read_labels,
)
from stream.plan.layout import DECISION_STATES, Sum
from stream.plan.period import content_hashes
from stream.plan.plan import STATE, Plan
from stream.windows.decision_rows import NEVER, DecisionRows

SAMPLE_ROWS = 5000
_ROUNDING = 1e-6  # by which a sum of 32-bit probabilities may pass 1


def decision_rows(
    plan: Plan, events: Events, codes: Mapping[str, Ints], await_labels: bool
) -> tuple[DecisionRows, Ints]:
    """The decisions that can get a label, with any that they carry, and their positions among the events."""
    assert plan.labelling
    model, eligible = plan.config, can_be_labelled(plan.config, events)
    labels = read_labels(model, model.fields.label, events, plan.labelling)
    ids = content_hashes(events) if events.ids is None else events.ids
    if not await_labels:
        if not np.isnan(labels).all() or not model.labels_come_later:  # else it is a reference with no labels
            labels = np.where(np.isnan(labels), absent_label(model), labels)
        if events.ids is not None and not ids.all():
            ids = np.where(ids == NO_ID, content_hashes(events), ids)
    decisions = DecisionRows(
        ids,
        np.array([codes[name] for name in plan.kept_codes]),
        predictions_in(model, events),
        plan.likely_positive(codes, len(events)),
        labels,
        np.full(len(events), NEVER),
    )
    rows = np.flatnonzero(eligible & ((ids != NO_ID) if await_labels else ~np.isnan(labels)))
    return (decisions if len(rows) == len(events) else decisions[rows]), rows


def targets(plan: Plan, labelling: Labelling, decisions: DecisionRows) -> tuple[Floats, Floats]:
    """What the concept is about, in [0, 1], and the part of it that the model predicted.

    That is the label; for several classes, whether the decision was right; for a quantity, the error.
    """
    model = plan.config
    if model.task == "regression":
        error = np.nan_to_num(decisions.labels - decisions.predictions) / labelling.error_sd
        return 0.5 + np.clip(error / ERROR_RANGE_SD, -1, 1) / 2, np.full(len(decisions), 0.5)
    predicted = np.nan_to_num(plan.probabilities(decisions.predictions)) if labelling.is_probability else 0
    if model.task == "binary":
        return decisions.labels, predicted + np.zeros(len(decisions))
    code = dict(zip(plan.kept_codes, decisions.codes, strict=True))
    is_right = labelling.class_of(decisions.labels) == plan.decided_class(code)
    return is_right.astype(float), predicted + np.zeros(len(decisions))


class Labelled(NamedTuple):
    """Labelled rows, as a family's own part of the summary sees them."""

    codes: Mapping[str, Ints]
    weighted_residuals: Floats
    window_of_row: Ints
    windows: int


def summarise_labels(
    plan: Plan, decisions: DecisionRows, window_of_row: Ints, windows: int
) -> tuple[Floats, Labelled]:
    """Summaries in which only the labels' shared parts are filled. Every row must have a label."""
    labelling, layout, task = plan.labelling, plan.layout, plan.config.task
    assert labelling
    summaries = np.zeros((windows, layout.size))
    if (is_miscoded := decisions.labels == MISCODED).any():
        miscoded = decisions.weights * is_miscoded
        summaries[:, layout.miscoded.start] = np.bincount(window_of_row, miscoded, windows)
        decisions, window_of_row = decisions[~is_miscoded], window_of_row[~is_miscoded]
    weights, code = decisions.weights, dict(zip(plan.kept_codes, decisions.codes, strict=True))

    def add(where: slice, cells: Ints | int, values: Floats | None = None) -> None:
        size = where.stop - where.start
        amounts = weights if values is None else values if decisions.cutoff == 1 else weights * values
        index = window_of_row * size + cells if windows > 1 or np.ndim(cells) == 0 else cells
        summaries[:, where] += np.bincount(index, amounts, windows * size).reshape(windows, size)

    target, predicted = targets(plan, labelling, decisions)
    residual, state = target - predicted, code[STATE].astype(np.intp)
    if plan.roles.decision and plan.unreadable_decision is not None:
        state[code[plan.roles.decision.name] == plan.unreadable_decision] = 0
    error = np.nan_to_num(decisions.predictions - decisions.labels)
    if task == "regression":
        loss, measured = np.abs(error), ~np.isnan(decisions.predictions)
    else:
        is_right = target if task == "multiclass" else 1.0 * (target == (state > 2))
        loss, measured = (1 - is_right) * (state > 0), state > 0
    has_score = 1.0 * ~np.isnan(decisions.predictions)
    if labelling.is_probability:
        has_score *= (decisions.predictions >= -_ROUNDING) & (decisions.predictions <= 1 + _ROUNDING)
    sums = {
        Sum.ROWS: None,
        Sum.SQUARED_WEIGHT: weights,
        Sum.TARGET: target,
        Sum.SQUARED_RESIDUAL: residual**2,
        Sum.SCORED: has_score,
        Sum.HIGH: 1.0 * (target > 0.5),
    }
    if task == "regression":
        with np.errstate(over="ignore"):
            sums |= {Sum.ERROR: error, Sum.SQUARED_ERROR: error**2, Sum.CLIPPED_ERROR: 2 * np.abs(residual)}
    elif labelling.is_probability:
        squared = residual**2 * has_score
        sums |= {Sum.SQUARED_ERROR: squared, Sum.FOURTH_POWER: squared**2}
    for which, values in sums.items():
        add(layout.label_sums[which], 0, values)
    half = (decisions.ids & np.uint64(1)).astype(np.intp)
    for axis in labelling.axes:
        counts, residuals = layout.axes[axis.field]
        cells = half * axis.size + axis.bins.take(code[axis.field])
        add(counts, cells)
        add(residuals, cells, residual)
    leading = labelling.leading.bins.take(code[labelling.leading.field])
    add(layout.measured, leading, 1.0 * measured)
    add(layout.losses, leading, loss)
    if task == "multiclass":
        cells = plan.decided_class(code) * (len(labelling.classes) + 1) + labelling.class_of(decisions.labels)
        add(layout.confusion, cells, 1.0 * measured)
    if task != "regression":
        positive = plan.is_positive(decisions.labels).astype(np.intp)
        for name, where in layout.labelled.items():
            group = code[f"({name})"].astype(np.intp) if name else 0
            add(where, (group * DECISION_STATES + state) * 2 + positive)
        if task == "binary" and (score := plan.roles.score):
            add(layout.labels_by_score, code[score.name].astype(np.intp) * 2 + positive)
    return summaries, Labelled(code, weights * residual, window_of_row, windows)


def sample_of(plan: Plan, decisions: DecisionRows) -> DecisionRows:
    """The labelled rows with the smallest ids, taken from each side of the target so that rare ones stay."""
    if MISCODED in decisions.labels:
        decisions = decisions[decisions.labels != MISCODED]
    if len(decisions) <= SAMPLE_ROWS // 2:
        return decisions
    assert plan.labelling
    is_high, kept = targets(plan, plan.labelling, decisions)[0] > 0.5, []
    for rows in (np.flatnonzero(is_high), np.flatnonzero(~is_high)):
        ids = decisions.ids[rows]
        kept.append(rows[among_lowest(ids, SAMPLE_ROWS // 2)])
    # Only rows that differ but share their ids can pass the limit.
    return decisions[np.concatenate(kept)].with_copies_counted()[: 2 * SAMPLE_ROWS]

"""What labelled decisions add to their window's summary, and the bounded sample that is kept of them."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from detectors.arrays import Floats, Ints, Mask
from stream.config.model import ModelConfig
from stream.events.batch import Events
from stream.events.identity import NO_ID
from stream.windows.cohort import NEVER, Cohort, Labels
from stream.windows.labelling import (
    ERROR_RANGE_SD,
    MISCODED,
    Labelling,
    absent_label,
    can_be_labelled,
    predictions_in,
    read_labels,
)
from stream.windows.layout import DECISION_STATES, Sum
from stream.windows.period import content_hashes
from stream.windows.plan import STATE, Plan

SAMPLE_ROWS = 5000
_ROUNDING = 1e-6  # by which a sum of 32-bit probabilities may pass 1


def cohort_of(
    plan: Plan, events: Events, codes: Mapping[str, Ints], await_labels: bool
) -> tuple[Cohort, Ints]:
    """The decisions that can get a label, with any that they carry, and their positions among the events."""
    assert plan.labelling
    model, eligible = plan.config, can_be_labelled(plan.config, events)
    labels = read_labels(model, model.fields.label, events, plan.labelling.classes)
    ids = content_hashes(events) if events.ids is None else events.ids
    if not await_labels:
        if not np.isnan(labels).all() or not model.labels_come_later:  # else it is a reference with no labels
            labels = np.where(np.isnan(labels), absent_label(model), labels)
        if events.ids is not None and not ids.all():
            ids = np.where(ids == NO_ID, content_hashes(events), ids)
    cohort = Cohort(
        ids,
        np.array([codes[name] for name in plan.cohort_rows]),
        predictions_in(model, events),
        plan.likely_positive(codes, len(events)),
        labels,
        np.full(len(events), NEVER),
    )
    rows = np.flatnonzero(eligible & ((ids != NO_ID) if await_labels else ~np.isnan(labels)))
    return (cohort if len(rows) == len(events) else cohort[rows]), rows


def labels_in(model: ModelConfig, messages: Events, classes: Sequence[str] = ()) -> tuple[Labels, Mask]:
    """The labels in messages that came later, and which of the messages held a sound one.

    A miscoded label is refused, but still joined: its window must know that it lacks it.
    """
    assert messages.ids is not None
    field = model.label_field
    values = read_labels(model, field, messages, classes) if field else np.ones(len(messages))
    is_given = (messages.ids != NO_ID) & ~np.isnan(values)
    return Labels(messages.ids, values, messages.times_ms)[is_given], is_given & (values != MISCODED)


def targets(plan: Plan, labelling: Labelling, cohort: Cohort) -> tuple[Floats, Floats]:
    """What the concept is about, in [0, 1], and the part of it that the model foresaw.

    That is the label; for several classes, whether the decision was right; for a quantity, the error.
    """
    model = plan.config
    if model.task == "regression":
        error = np.nan_to_num(cohort.labels - cohort.predictions) / labelling.error_sd
        return 0.5 + np.clip(error / ERROR_RANGE_SD, -1, 1) / 2, np.full(len(cohort), 0.5)
    foreseen = np.nan_to_num(plan.probabilities(cohort.predictions)) if labelling.is_probability else 0
    if model.task == "binary":
        return cohort.labels, foreseen + np.zeros(len(cohort))
    is_right = labelling.class_of(cohort.labels) == plan.decided_class(cohort.codes)
    return is_right.astype(float), foreseen + np.zeros(len(cohort))


def summarise_labels(plan: Plan, cohort: Cohort, window_of_row: Ints, windows: int) -> Floats:
    """Summaries in which only the labels' part is filled. Every row must have a label."""
    labelling, layout, task = plan.labelling, plan.layout, plan.config.task
    assert labelling
    summaries = np.zeros((windows, layout.size))
    if (is_miscoded := cohort.labels == MISCODED).any():
        summaries[:, layout.confusion.start] = np.bincount(
            window_of_row, cohort.weights * is_miscoded, windows
        )
        cohort, window_of_row = cohort[~is_miscoded], window_of_row[~is_miscoded]
    weights, code = cohort.weights, dict(zip(plan.cohort_rows, cohort.codes, strict=True))

    def add(where: slice, cells: Ints | int, values: Floats | None = None) -> None:
        size = where.stop - where.start
        amounts = weights if values is None else values if cohort.cutoff == 1 else weights * values
        index = window_of_row * size + cells if windows > 1 or np.ndim(cells) == 0 else cells
        summaries[:, where] += np.bincount(index, amounts, windows * size).reshape(windows, size)

    target, foreseen = targets(plan, labelling, cohort)
    surprise, state = target - foreseen, code[STATE].astype(np.intp)
    if plan.unreadable_decision is not None:
        state[code["decision"] == plan.unreadable_decision] = 0
    error = np.nan_to_num(cohort.predictions - cohort.labels)
    if task == "regression":
        loss, measured = np.abs(error), ~np.isnan(cohort.predictions)
    else:
        is_right = target if task == "multiclass" else 1.0 * (target == (state > 2))
        loss, measured = (1 - is_right) * (state > 0), state > 0
    has_score = 1.0 * ~np.isnan(cohort.predictions)
    if labelling.is_probability:
        has_score *= (cohort.predictions >= -_ROUNDING) & (cohort.predictions <= 1 + _ROUNDING)
    sums = {
        Sum.ROWS: None,
        Sum.SQUARED_WEIGHT: weights,
        Sum.TARGET: target,
        Sum.SQUARED_SURPRISE: surprise**2,
    }
    sums |= {Sum.SCORED: has_score, Sum.HIGH: 1.0 * (target > 0.5)}
    if task == "regression":
        with np.errstate(over="ignore"):
            sums |= {Sum.ERROR: error, Sum.SQUARED_ERROR: error**2, Sum.CLIPPED_ERROR: 2 * np.abs(surprise)}
    elif labelling.is_probability:
        squared = surprise**2 * has_score
        sums |= {Sum.SQUARED_ERROR: squared, Sum.FOURTH_POWER: squared**2}
    for which, values in sums.items():
        add(layout.label_sums, which, values)
    half = (cohort.ids & np.uint64(1)).astype(np.intp)
    for axis, (counts, surprises) in zip(labelling.axes, layout.axes, strict=True):
        cells = half * axis.size + axis.bins.take(code[axis.field])
        add(counts, cells)
        add(surprises, cells, surprise)
    leading = labelling.axes[0].bins.take(code[labelling.axes[0].field])
    add(layout.measured, leading, 1.0 * measured)
    add(layout.losses, leading, loss)
    scores = [
        np.array(labelling.axes[at].scores).take(code[labelling.axes[at].field]) for at in labelling.paired
    ]
    summaries[:, layout.interactions] = _interactions(scores, weights * surprise, window_of_row, windows)
    if task == "multiclass":
        size = len(labelling.classes) + 1
        add(
            layout.confusion,
            plan.decided_class(cohort.codes) * size + labelling.class_of(cohort.labels),
            1.0 * measured,
        )
    if task != "regression":
        positive = plan.is_positive(cohort.labels).astype(np.intp)
        for name, where in layout.labelled.items():
            group = code[f"({name})"].astype(np.intp) if name else 0
            add(where, (group * DECISION_STATES + state) * 2 + positive)
        if task == "binary" and plan.config.fields.score:
            add(layout.labels_by_score, code["score"].astype(np.intp) * 2 + positive)
    return summaries


def _interactions(scores: list[Floats], surprise: Floats, window_of_row: Ints, windows: int) -> Floats:
    if windows == 1 and len(scores) > 1:
        stacked = np.array(scores)
        return np.asarray((stacked * surprise @ stacked.T)[np.triu_indices(len(scores), 1)])
    sums = [np.bincount(window_of_row, a * b * surprise, windows) for a, b in combinations(scores, 2)]
    return np.array(sums, float).reshape(len(sums), windows).T


def label_part(plan: Plan, cohort: Cohort) -> tuple[Floats, Cohort]:
    """The labels' part of a window's summary, and its sample, from all of its decisions."""
    labelled = cohort[~np.isnan(cohort.labels)]
    (summary,) = summarise_labels(plan, labelled, np.zeros(len(labelled), np.intp), 1)
    return summary[plan.layout.labels], sample_of(plan, labelled)


def sample_of(plan: Plan, cohort: Cohort) -> Cohort:
    """The labelled rows with the smallest ids, taken from each side of the target so that rare ones stay."""
    if MISCODED in cohort.labels:
        cohort = cohort[cohort.labels != MISCODED]
    if len(cohort) <= SAMPLE_ROWS // 2:
        return cohort
    assert plan.labelling
    is_high, kept = targets(plan, plan.labelling, cohort)[0] > 0.5, []
    for rows in (np.flatnonzero(is_high), np.flatnonzero(~is_high)):
        if len(rows) > SAMPLE_ROWS // 2:
            rows = rows[np.argpartition(cohort.ids[rows], SAMPLE_ROWS // 2)[: SAMPLE_ROWS // 2]]
        kept.append(rows)
    return cohort[np.concatenate(kept)]

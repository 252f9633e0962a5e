"""How many labels have come, and how often decisions agree with them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from detectors.performance import macro_f1
from stream.metrics import rates
from stream.metrics.declaration import Family, Figure, Metric, movement, rate_figure
from stream.metrics.keys import Key
from stream.metrics.watch import FALL, Change, Watch, moved, quotable, rate_effect_sd, rate_watch
from stream.plan.fields.base import PRIOR_COUNT, Figures, distance
from stream.plan.labelling import Labelling
from stream.plan.layout import EVERYONE
from stream.plan.plan import Plan
from stream.wording import category, percent

CLASS = "label"
"""The field of figures by class, whose group is the class."""


def _rates(plan: Plan) -> dict[str, rates.Rate]:
    found: dict[str, rates.Rate] = {"label_rate": rates.label_rate} if rates.has_label_rate(plan) else {}
    if plan.config.has_classes:
        found["accuracy"] = rates.accuracy
        if plan.config.task == "binary":
            found |= {"precision": rates.precision, "recall": rates.recall}
    return found


def _confusion(plan: Plan, summaries: Floats) -> Floats:
    """By window, decision and label."""
    scale = rates.sample_scale(plan, summaries) * rates.all_decisions_labelled(plan, summaries)
    cells = summaries[:, plan.layout.confusion] * scale[:, None]
    return cells.reshape(len(summaries), *[round(cells.shape[1] ** 0.5)] * 2)


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    labelled, eligible = rates.coverage(plan, summaries)
    yield Figure(Key("label_coverage"), eligible, ratio(labelled, eligible))
    for metric, rate in _rates(plan).items():
        hits, events = rate(plan, summaries, EVERYONE)
        yield rate_figure(Key(metric), hits[:, 0], events[:, 0])
    if plan.config.task == "multiclass":
        table = _confusion(plan, summaries)
        has_new_class = table[:, -1].any(axis=1) | table[:, :, -1].any(axis=1)  # how many cannot be told
        value = np.where(has_new_class, np.nan, macro_f1(table))
        yield Figure(Key("macro_f1"), table.sum(axis=(1, 2)), value)
        yield from _by_class(plan, summaries, table)


def _by_class(plan: Plan, summaries: Floats, table: Floats) -> Iterator[Figure]:
    assert plan.labelling
    decided = table * rates.decisions_are_readable(plan, summaries)[:, None, None]
    for at, name in enumerate(plan.labelling.classes):
        key = partial(Key, field=CLASS, group=name)
        yield rate_figure(key("label_rate"), table[:, :, at].sum(axis=1), table.sum(axis=(1, 2)))
        yield rate_figure(key("precision"), decided[:, at, at], decided[:, at].sum(axis=1))
        yield rate_figure(key("recall"), decided[:, at, at], decided[:, :, at].sum(axis=1))


def _watches(plan: Plan) -> Iterator[Watch]:
    for metric, rate in _rates(plan).items():
        watch = _rate_watch(plan, metric, rate)
        yield watch if rate is rates.label_rate else replace(watch, sides=FALL)
    if plan.labelling and plan.config.task == "multiclass":
        yield _recalls_watch(plan, plan.labelling)


def _rate_watch(plan: Plan, metric: str, rate: rates.Rate) -> Watch:
    def count(summaries: Floats) -> tuple[Floats, Floats]:
        # The label rate of approved loans says nothing against that of all applicants.
        in_reference = rates.all_decisions_labelled(plan, plan.reference[None])
        is_comparable = rates.all_decisions_labelled(plan, summaries) == in_reference
        is_comparable |= metric == "precision"
        hits, events = rate(plan, summaries, EVERYONE)
        return hits[:, 0] * is_comparable, events[:, 0] * is_comparable

    return rate_watch(Key(metric), "performance", count, plan.reference)


def _recalls_watch(plan: Plan, labelling: Labelling) -> Watch:
    """A small window lacks some classes, which biases its macro F1. Each class's recall has no such bias."""

    def count(summaries: Floats) -> tuple[Floats, Floats]:
        table = _confusion(plan, summaries)[:, :, :-1]
        return np.diagonal(table, axis1=1, axis2=2), table.sum(axis=1)

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        hits, events = count(summaries)
        return ratio(hits, events), events

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        at = int(np.nanargmin(distance(expected, observed)))
        before, now = quotable(*count(np.vstack([plan.reference, period])))[:, at]
        return Change("down", moved(before, now, expected[at]) | {"class": labelling.classes[at]})

    hits, events = (counts[0] for counts in count(plan.reference[None]))
    rows, same = events + 2 * PRIOR_COUNT, np.ones(len(events))
    baseline = Baseline((hits + PRIOR_COUNT) / rows, same, 1 / rows)
    key, effect_sd = Key("macro_f1"), rate_effect_sd(baseline.mean)
    return Watch(key, "performance", baseline, effect_sd, same / len(same), measure, describe, sides=FALL)


def _recall_sentence(_: Key, figures: Figures) -> str:
    return f"recall of {category(figures['class'])}: {movement(figures, percent)}"


def _rate_metric(name: str, title: str, meaning: str) -> Metric:
    return Metric(name, title, meaning, "share", has_interval=True, is_performance=True)


FAMILY = Family(
    metrics=[
        Metric(
            "label_coverage",
            "Label coverage",
            "Of the decisions that can get a label, the share with one",
            "share",
            is_of_counts=True,
            is_performance=True,
        ),
        _rate_metric("label_rate", "Label rate", "Share of labels that are 1, or of that class"),
        _rate_metric("accuracy", "Accuracy", "Share of labelled decisions that were right"),
        _rate_metric(
            "precision",
            "Precision",
            "Of the decisions that predict label 1 or that class, the share that were right",
        ),
        _rate_metric(
            "recall", "Recall", "Of the events with label 1 or that class, the share that were predicted"
        ),
        Metric(
            "macro_f1", "Macro F1", "Mean F1 over the classes", sentence=_recall_sentence, is_performance=True
        ),
    ],
    label_figures=_figures,
    label_watches=_watches,
)

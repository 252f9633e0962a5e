"""Each field by itself: its distribution, and how many of its values are missing, invalid or new."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.distances import js_distance, psi_noise
from detectors.psi import psi_from_counts
from stream.metrics.declaration import Family, Figure, Metric, movement, says
from stream.metrics.keys import Key
from stream.metrics.rates import FEWEST_EVENTS
from stream.metrics.watch import Change, Watch, fault_watch, moved, tolerating_small_categories
from stream.plan.fields import FIELD_TYPES, StoredField
from stream.plan.fields.base import ABSENT, INVALID, VALUES, Field, Figures, baseline_from
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.wording import percent

_FAR_EFFECT_SD = 1.0  # what lies far beyond the reference is rare, and must grow much to matter
RECODED_SHARE = 0.5  # fewer events in new categories may be a new product; more are a new spelling


def psi_of(plan: Plan, field: Field, summaries: Floats) -> Floats:
    """For one summary or a stack of them."""
    reference = field.psi_counts(plan.counts(plan.reference, field.name))
    return psi_from_counts(reference, field.psi_counts(plan.counts(summaries, field.name)))


def noise_of(plan: Plan, field: Field, summaries: Floats) -> Floats:
    """The PSI that chance alone stays under, for windows of those sizes."""
    reference = field.psi_counts(plan.counts(plan.reference, field.name))
    return psi_noise(reference, summaries[:, EVENTS], field.singletons)


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    events = summaries[:, EVENTS]
    for field in plan.fields:
        reference, counts = plan.counts(plan.reference, field.name), plan.counts(summaries, field.name)
        present, key = counts[:, VALUES].sum(axis=1), partial(Key, field=field.name)
        yield Figure(key("psi"), events, psi_of(plan, field, summaries))
        yield Figure(key("psi_noise"), events, noise_of(plan, field, summaries))
        distance = js_distance(field.psi_counts(reference), field.psi_counts(counts))
        yield Figure(key("js_distance"), events, distance)
        for metric, values in field.tests(reference[VALUES], counts[:, VALUES]).items():
            yield Figure(key(metric), present, values)
        yield Figure(key("missing_rate"), events, ratio(events - present, events))
        if field.unseen is None:
            yield Figure(key("invalid_rate"), events, ratio(counts[:, INVALID], events))
        if field.is_ordered:
            mean = ratio(summaries[:, plan.layout.sums[field.name]], present)
            yield Figure(key("mean"), present, np.where(np.isfinite(mean), mean, np.nan))
        if field.unseen is not None:
            yield Figure(key("unseen_rate"), events, ratio(counts[:, field.unseen], events))


def _watches(plan: Plan) -> Iterator[Watch]:
    yield from (_distribution_watch(plan, field) for field in plan.fields)
    for field in plan.fields:
        yield _quality_watch(plan, Key("missing_rate", field.name), ABSENT, plan.reference)
        if field.unseen is not None:
            usual, codes = plan.reference.copy(), slice(field.unseen, field.unseen + 1)
            # An accepted change stands in for the reference, and has new categories of its own.
            counts = plan.counts(usual, field.name)
            counts[codes] = min(max(field.singletons, counts[field.unseen]), 0.99 * usual[EVENTS])
            watch = _quality_watch(plan, Key("unseen_rate", field.name), codes, usual)
            yield replace(tolerating_small_categories(watch), is_fault=False, breaks_above=RECODED_SHARE)


def _distribution_watch(plan: Plan, field: StoredField) -> Watch:
    """Missing values are left out: their rate is a metric of its own."""
    weights, budget, usual_counts, is_far = field.views(plan.counts(plan.reference, field.name)[VALUES])

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        counts = plan.counts(summaries, field.name)[:, VALUES]
        events = counts.sum(axis=1, keepdims=True)
        return ratio(counts @ weights.T, events), np.broadcast_to(events, (len(counts), len(weights)))

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        counts = plan.counts(np.vstack([plan.reference, period]), field.name)
        before, now = shares(counts[:, VALUES])
        move = field.largest_move(before, now, expected, observed)
        share = move.now if plan.counts(period, field.name)[:, VALUES].sum() >= FEWEST_EVENTS else np.nan
        about = {"type": field.type, "values": move.values, "some_absent": bool(counts[:, ABSENT].any())}
        return Change(move.direction, moved(move.before, share, np.clip(move.expected, 0, 1)) | about)

    feature = plan.config.features.get(field.name)
    effect_sd = (feature and feature.min_effect) or plan.config.alerts.min_effect
    watch = Watch(
        Key("psi", field.name),
        "data" if feature else "prediction",
        baseline_from(weights, usual_counts),
        np.maximum(effect_sd * field.seen_part, _FAR_EFFECT_SD * is_far),
        budget / budget.sum(),
        measure,
        describe,
        is_novel=is_far,
    )
    return tolerating_small_categories(watch) if feature and field.unseen is not None else watch


def _quality_watch(plan: Plan, key: Key, codes: slice, usual: Floats) -> Watch:
    def count(summaries: Floats) -> tuple[Floats, Floats]:
        return plan.counts(summaries, key.field)[:, codes].sum(axis=1), summaries[:, EVENTS]

    return fault_watch(
        key, count, plan.reference, usual, {"blank_spelling": plan.by_name[key.field].blank_spelling}
    )


def _missing_sentence(key: Key, figures: Figures) -> str:
    sentence = f"{key.field} missing or invalid: {movement(figures, percent)}"
    if word := figures["blank_spelling"]:
        sentence += f". In the reference {word} is a category; if it means missing, save it as an empty cell"
    return sentence


def _sentence(key: Key, figures: Figures) -> str:
    unit = " of events with a value" if figures["some_absent"] else " of events"
    values = FIELD_TYPES[figures["type"]].name_values(figures["values"])
    return f"{key.field} {values}: {movement(figures, percent, unit)}"


FAMILY = Family(
    metrics=[
        Metric("psi", "PSI", "Population stability index against the reference", sentence=_sentence),
        Metric("psi_noise", "PSI noise level", "The PSI that chance alone stays under 95% of the time"),
        Metric(
            "js_distance",
            "Jensen-Shannon distance",
            "Distance from the reference over PSI's bins, from 0 to 1",
        ),
        Metric("ks", "KS", "Largest gap between the reference's and the window's cumulative shares"),
        Metric("p_value", "p-value", "Two-sample test of this window alone: KS or chi-squared"),
        Metric(
            "missing_rate",
            "Missing",
            "Share of events with no usable value, invalid ones included",
            "share",
            sentence=_missing_sentence,
            is_of_counts=True,
        ),
        Metric(
            "invalid_rate",
            "Invalid",
            "Share of events whose value is not a finite number, or not a vector of the right length",
            "share",
            is_of_counts=True,
        ),
        Metric(
            "unseen_rate",
            "Unseen",
            "Share of events in a category that the reference lacks",
            "share",
            sentence=says("{field} in a new category"),
        ),
        Metric("mean", "Mean", "Mean of the usable values"),
    ],
    figures=_figures,
    watches=_watches,
)

"""Whether the events come as they used to: their number, their ids, their groups and their labels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline, arcsine
from detectors.sketches import ID_BUCKETS, id_entries, sampled_repeats
from stream.events.identity import NO_ID
from stream.metrics import rates
from stream.metrics.declaration import Family, Figure, Metric, rate_figure, says
from stream.metrics.keys import Key
from stream.metrics.watch import (
    FALL,
    FAULT_WEIGHT,
    RISE,
    UNKNOWN_LEVEL,
    Change,
    Measure,
    Watch,
    fault_watch,
    moved,
    rate_watch,
)
from stream.plan.fields.base import Figures, direction_of
from stream.plan.layout import EVENTS, SKIPPED
from stream.plan.plan import Plan
from stream.windows.summary import Binned, SummaryPart

VOLUME = Key("volume")
_IDS = "id_buckets"
# Each pair is what counts as no change and the shift sought beyond that, in standard deviations. A sum grows
# from half-way: at 3% of duplicates, at 12% skipped where none were, and at 96% of labels where all came.
_DUPLICATES = (0.15, 0.4)
_SKIPS = (0.2, 1.0)
_COVERAGE = (0.15, 0.5)
_GROUP_FALLS_TO = (1 / 2, 1 / 10)  # of its share: what counts as no change, and what is sought


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    def id_buckets(binned: Binned) -> Floats:
        if (ids := binned.events.ids) is None:
            return np.zeros((len(binned.split.windows), ID_BUCKETS))
        buckets, entries = id_entries(ids)
        return binned.split.totals(buckets, ID_BUCKETS, entries * (ids != NO_ID))

    if plan.config.fields.id:
        yield SummaryPart(_IDS, ID_BUCKETS, id_buckets)
    if plan.config.where:
        yield SummaryPart(SKIPPED, 1, lambda binned: np.zeros((len(binned.split.windows), 1)))


def _duplicates(plan: Plan, summaries: Floats) -> tuple[Floats, Floats]:
    return sampled_repeats(plan.part(summaries, _IDS))


def _skipped(plan: Plan, summaries: Floats) -> tuple[Floats, Floats]:
    skipped = plan.part(summaries, SKIPPED)[:, 0]
    return skipped, summaries[:, EVENTS] + np.nan_to_num(skipped)


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    yield Figure(VOLUME, summaries[:, EVENTS], summaries[:, EVENTS])
    if plan.config.fields.id:
        yield rate_figure(Key("duplicate_rate"), *_duplicates(plan, summaries))
    if plan.config.where:
        skipped, events = _skipped(plan, summaries)
        yield Figure(Key("skipped_rate"), events, ratio(skipped, events))


def _watches(plan: Plan) -> Iterator[Watch]:
    if plan.config.fields.id:
        watch = fault_watch(Key("duplicate_rate"), partial(_duplicates, plan), plan.reference)
        repeats, _ = _duplicates(plan, plan.reference[None])
        # A sample with no repeat is taken at its word, since ids are meant to have none.
        baseline = watch.reference if repeats[0] else Baseline(np.full(1, 1e-4), np.ones(1), np.full(1, 1e-4))
        yield replace(
            watch, reference=baseline, tolerance_sd=_DUPLICATES[0], effect_sd=np.array(_DUPLICATES[1:])
        )
    if plan.config.where:
        watch = _own_level_watch(Key("skipped_rate"), partial(_skipped, plan), RISE, *_SKIPS)
        yield replace(watch, counts_others=True)
    for attribute in plan.attributes:
        for at, group in enumerate(() if attribute.parts else attribute.named):
            yield _group_watch(plan, Key("share", attribute.name, group), at)


def _label_watches(plan: Plan) -> Iterator[Watch]:
    yield _own_level_watch(Key("label_coverage"), partial(rates.coverage, plan), FALL, *_COVERAGE)


def _own_level_watch(
    key: Key, count: Measure, sides: tuple[bool, bool], tolerance_sd: float, effect_sd: float
) -> Watch:
    """A rate of which the reference says nothing, since it was cut and labelled in another way."""

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        hits, events = count(summaries)
        return ratio(hits, events)[:, None], events[:, None]

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        return Change(
            direction_of(expected[0], observed[0]),
            moved(round(expected[0], 3), measure(period)[0].item(), np.nan),
        )

    baseline = Baseline(np.full(1, 0.5), np.ones(1), np.full(1, UNKNOWN_LEVEL))
    shape = np.array([effect_sd]), np.ones(1), measure, describe, tolerance_sd, sides, FAULT_WEIGHT
    return Watch(key, "quality", baseline, *shape, level_from="stream")


def _group_watch(plan: Plan, key: Key, group: int) -> Watch:
    """A group that vanishes would otherwise take its fairness alerts with it, in silence."""
    watch = rate_watch(key, "quality", partial(rates.group_share, plan, key.field, group), plan.reference)
    usual, same, fallen = arcsine(np.outer([1, *_GROUP_FALLS_TO], watch.reference.mean))
    return replace(watch, tolerance_sd=usual - same, effect_sd=same - fallen, sides=FALL, weight=FAULT_WEIGHT)


def _volume_sentence(_: Key, figures: Figures) -> str:
    return f"volume: {figures['now']:,.0f} events came where about {figures['expected']:,.0f} were expected"


FAMILY = Family(
    metrics=[
        Metric(
            "volume", "Volume", "The window's number of events", sentence=_volume_sentence, is_of_counts=True
        ),
        Metric(
            "duplicate_rate",
            "Duplicates",
            "Share of events whose id came earlier in the window, from a sample of about 23 ids",
            "share",
            has_interval=True,
            sentence=says("events that repeat an id, in a sample"),
            is_of_counts=True,
        ),
        Metric(
            "skipped_rate",
            "Skipped",
            "Share of the topic's events that do not match the model's where",
            "share",
            sentence=says("events that the model's where skips"),
            is_of_counts=True,
        ),
    ],
    figures=_figures,
    watches=_watches,
    label_watches=_label_watches,
    parts=_parts,
)

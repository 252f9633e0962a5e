"""Fairness figures by attribute and group, with their intervals."""

import numpy as np

from stream.metrics import rates
from stream.metrics.by_group import group_figures, group_label_figures
from stream.metrics.keys import Key
from stream.outputs.page.periods import Json, Periods
from stream.plan.groups import Attribute
from stream.wording import category, one_line

_METRICS = ("favourable_rate", "impact_ratio", "parity_gap", "tpr_gap", "fpr_gap", "label_rate_gap")
_FEWEST_GROUPS = 2
_MOST_GROUPS = 48


def attributes(periods: Periods) -> list[Json]:
    """For each protected attribute, the figures of as many of its groups as there is room for."""
    every = periods.plan.attributes
    room = periods.outline.cells // (periods.columns.stop * max(len(every), 1))
    most = min(max(room, _FEWEST_GROUPS), _MOST_GROUPS)
    return [_attribute(periods, attribute, most) for attribute in every]


def _attribute(periods: Periods, attribute: Attribute, most: int) -> Json:
    plan, summaries = periods.plan, periods.summaries
    figures = list(group_figures(plan, attribute, summaries, is_public=True))
    if plan.labelling:
        figures += group_label_figures(plan, attribute, summaries, is_public=True)
    found = {figure.key: figure for figure in figures}
    baseline = attribute.groups[rates.baseline_of(plan, attribute)]
    events = {name: found[Key("favourable_rate", attribute.name, name)].events for name in attribute.groups}

    # A period that covers for one group is left out for all, or the others would give that one's figure.
    named = {key: figure.events for key, figure in found.items() if key.group in attribute.named}
    cover = {
        metric: np.any([periods.cover(named[key]) for key in named if key.metric == metric], axis=0)
        for metric in _METRICS
    }

    def keys(group: str) -> list[Key]:
        return [key for metric in _METRICS if (key := Key(metric, attribute.name, group)) in found]

    def concern(group: str) -> tuple[bool, bool, float]:
        return (
            group == baseline,
            any(map(periods.alerts, keys(group))),
            float(events[group][periods.columns].sum()),
        )

    def described(group: str) -> Json:
        small = found.get(Key("too_small", attribute.name, group))
        return {
            "name": category(group),
            "isBaseline": group == baseline,
            "events": events[group].astype(int).tolist(),
            "small": np.flatnonzero(small.value).tolist() if small else [],
            "series": {key.metric: periods.series(found[key], cover[key.metric]) for key in keys(group)},
        }

    present = [group for group in attribute.groups if events[group][periods.columns].any()]
    shown = sorted(present, key=concern, reverse=True)[:most]
    return {
        "name": attribute.name,
        "label": one_line(attribute.name),
        "baseline": category(baseline),
        "againstBest": attribute.baseline is None,
        "groups": [described(group) for group in present if group in shown],
        "hidden": len(present) - len(shown),
    }

"""Every metric. The tables, the collector, the page and the docs all read this.

Each module in `families` declares a `FAMILY` and is found by itself, so a new metric is one new file.
"""

from importlib import import_module
from pkgutil import iter_modules

import numpy as np

from detectors.arrays import Floats
from stream.metrics import families
from stream.metrics.declaration import Family, Figure, movement
from stream.metrics.keys import Key
from stream.metrics.watch import Watch
from stream.plan.fields.base import Figures
from stream.plan.plan import Plan
from stream.windows.summary import Summariser, SummaryPart
from stream.wording import number, percent

_FIRST = (
    "fields",
    "values",
    "feed",
    "joint",
    "blame",
    "scoring",
    "decisions",
    "classes",
    "scores",
    "calibration",
    "errors",
    "estimates",
    "concept",
    "fairness",
)
"""The order of rows in the results. Other families follow, by name."""
_MODULES = dict.fromkeys([*_FIRST, *(module.name for module in iter_modules(families.__path__))])
FAMILIES: list[Family] = [import_module(f"{families.__name__}.{name}").FAMILY for name in _MODULES]
METRICS = {metric.name: metric for family in FAMILIES for metric in family.metrics}


def decision_figures(plan: Plan, summaries: Floats, is_public: bool = False) -> list[Figure]:
    """Those that are known as soon as a window closes."""
    return [figure for family in FAMILIES for figure in family.figures(plan, summaries, is_public)]


def label_figures(plan: Plan, summaries: Floats, is_public: bool = False) -> list[Figure]:
    """Those that fill in as labels come."""
    labelled = FAMILIES if plan.labelling else []
    return [figure for family in labelled for figure in family.label_figures(plan, summaries, is_public)]


def performance_figures(plan: Plan, summaries: Floats) -> list[Figure]:
    """Those from labels, then those that need none."""
    chosen = [family for family in FAMILIES if any(metric.is_performance for metric in family.metrics)]
    sources = [family.label_figures for family in chosen] + [family.figures for family in chosen]
    figures = (figure for source in sources if plan.labelling for figure in source(plan, summaries, True))
    return [figure for figure in figures if METRICS[figure.key.metric].is_performance]


def decision_watches(plan: Plan) -> list[Watch]:
    """All that can alert when a window closes."""
    return [watch for family in FAMILIES for watch in family.watches(plan)]


def label_watches(plan: Plan) -> list[Watch]:
    """All that can alert when a window's labels are mature. A cause is listed before what it does."""
    watches = [watch for family in FAMILIES if plan.labelling for watch in family.label_watches(plan)]
    return sorted(watches, key=lambda watch: watch.kind != "concept")


def summariser_for(plan: Plan) -> Summariser:
    """One that also fills every family's own parts."""
    return Summariser(plan, _parts(plan))


def with_every_part(plan: Plan) -> Plan:
    """The plan, with any part of the summary that it lacks added at the end."""
    sizes = plan.layout.sizes
    new = {part.name: part.size for part in _parts(plan) if part.name not in sizes}
    return plan.replace(part_sizes=sizes | new)


def relaid(summary: Floats, old: Plan, new: Plan, rest: Floats | float = np.nan) -> Floats:
    """A summary of the old plan, as the new one lays it out. What it lacks comes from `rest`."""
    result, summary = np.full(new.layout.size, rest, float), old.layout.padded(summary)
    before, now = ({part.name: part.cells for part in _parts(plan)} for plan in (old, new))
    for name in new.layout.parts.keys() & old.layout.parts.keys():
        source, target = summary[old.layout.parts[name]], result[new.layout.parts[name]]
        if now.get(name):
            by_cell = dict(zip(before.get(name, ()), source, strict=False))
            target[:] = [by_cell.get(cell, value) for cell, value in zip(now[name], target, strict=True)]
        elif len(source) == len(target):
            target[:] = source
    return result


def subject_of(key: Key) -> str:
    """What a row of results is about, in a few words."""
    if key.metric == "psi":
        return key.field
    if key.metric not in METRICS:
        return f"{key.metric.replace('_', ' ')} {key.field}"
    where = " ".join(filter(None, (key.field, key.group)))
    return METRICS[key.metric].title.lower() + (f" for {where}" if where else "")


def sentence_for(key: Key, figures: Figures) -> str:
    """An incident in plain words. One that was stored by 0.1.0 has nothing but its `words`."""
    if key.is_limit:
        spell = percent if key.metric in METRICS and METRICS[key.metric].unit == "share" else number
        subject, side = (
            f"PSI of {key.field}" if key.metric == "psi" else subject_of(key),
            "over" if figures["now"] > figures["limit"] else "under",
        )
        return f"{subject}: {spell(figures['now'])}, {side} the limit of {spell(figures['limit'])}"
    if "words" in figures or not (metric := METRICS.get(key.metric)):
        return str(figures.get("words", subject_of(key)))
    if metric.sentence:
        return metric.sentence(key, figures)
    return f"{subject_of(key)}: {movement(figures, percent if metric.unit == 'share' else number)}"


def _parts(plan: Plan) -> list[SummaryPart]:
    return [part for family in FAMILIES for part in family.parts(plan)]

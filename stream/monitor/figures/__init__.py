"""A plan's figures, computed for a stack of summaries at once."""

from collections.abc import Iterator

from detectors.arrays import Floats
from stream.monitor.figures.base import Figure
from stream.monitor.figures.concept import concept_figures
from stream.monitor.figures.fairness import group_figures, group_label_figures
from stream.monitor.figures.fields import field_figures
from stream.monitor.figures.performance import expected_figures, performance_figures
from stream.windows.plan import Plan


def decision_figures(plan: Plan, summaries: Floats, is_public: bool = False) -> Iterator[Figure]:
    """Those that are known as soon as a window closes."""
    yield from field_figures(plan, summaries)
    yield from expected_figures(plan, summaries)
    for attribute in plan.attributes:
        yield from group_figures(plan, attribute, summaries, is_public)


def label_figures(plan: Plan, summaries: Floats, is_public: bool = False) -> Iterator[Figure]:
    """Those that fill in as labels come."""
    if plan.labelling:
        yield from performance_figures(plan, summaries)
        yield from concept_figures(plan, plan.labelling, summaries)
        for attribute in plan.attributes:
            yield from group_label_figures(plan, attribute, summaries, is_public)

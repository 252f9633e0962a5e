"""What labels show: performance, overall and by class, and how the concept has shifted along each feature."""

from collections.abc import Collection

import numpy as np

from stream.metrics.catalogue import performance_figures
from stream.metrics.concept_shift import along_axis, change_by_bin, concept_figures, concept_is_measurable
from stream.metrics.keys import Key
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.periods import REFERENCE, Json, Periods, significant
from stream.plan.fields.base import VALUES, Axis
from stream.plan.plan import Plan
from stream.wording import category, one_line

_CELLS_AN_AXIS = 1000
_FEWEST_AXES = 3
_CELLS_A_CLASS = 400
_FEWEST_CLASSES = 5
_OUTCOMES = {"binary": "the label rate", "multiclass": "accuracy", "regression": "the label"}


def performance(periods: Periods) -> Json:
    """A series for each metric of performance that the model has, and those of its commonest classes."""
    overall, classes = [], dict[str, Json]()
    for figure in performance_figures(periods.plan, periods.summaries):
        if name := figure.key.group:
            classes.setdefault(name, {})[figure.key.metric] = periods.series(figure)
        else:
            overall.append(periods.series(figure))
    shown = list(classes)[: max(periods.outline.cells // _CELLS_A_CLASS, _FEWEST_CLASSES)]
    return {
        "performance": overall,
        "classes": [{"name": category(name), "series": classes[name]} for name in shown],
        "hiddenClasses": len(classes) - len(shown),
    }


def concept(periods: Periods, named: Collection[str]) -> Json | None:
    """Along the features that are `named` in alerts, and then along those that say most about the label."""
    plan, summaries = periods.plan, periods.summaries
    if not plan.labelling or not plan.has_label_baseline:
        return None
    sizes = {figure.key: periods.series(figure)["value"] for figure in concept_figures(plan, summaries)}
    ranked = sorted(plan.labelling.axes, key=lambda axis: axis.field not in named)
    axes, is_measurable = [], concept_is_measurable(plan, summaries)[:, None]
    for axis in ranked[: max(periods.outline.cells // _CELLS_AN_AXIS, _FEWEST_AXES)]:
        rows, labels = along_axis(plan, summaries, axis)[0].sum(axis=1), _axis_labels(plan, axis)
        changes = np.where(
            (rows >= FEWEST_EVENTS) & is_measurable, change_by_bin(plan, summaries, axis), np.nan
        )
        if len(shown := np.flatnonzero(rows[REFERENCE] >= FEWEST_EVENTS)):
            own = {"name": axis.field, "label": one_line(axis.field), "bins": [labels[at] for at in shown]}
            axes.append(own | {"change": [significant(change, 3) for change in changes[:, shown]]})
    return {
        "of": _OUTCOMES[plan.config.task],
        "unit": "number" if plan.config.task == "regression" else "share",
        "directional": sizes[Key("concept_shift_directional")],
        "alerts": periods.alerts(Key("concept_shift_absolute")),
        "axes": axes,
    }


def _axis_labels(plan: Plan, axis: Axis) -> list[str]:
    field, can_be_named = plan.by_name[axis.field], plan.counts(plan.reference, axis.field) >= FEWEST_EVENTS
    by_bin = (np.flatnonzero(axis.bins[VALUES] == at).tolist() for at in range(axis.size))
    return [field.label_of(codes, can_be_named) if codes else "(missing)" for codes in by_bin]

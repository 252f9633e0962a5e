"""What labels show: performance, and how the concept has shifted along each feature."""

from collections.abc import Sequence

import numpy as np

from stream.alerts.incidents import Incident
from stream.metrics.catalogue import performance_figures
from stream.metrics.concept_shift import along_axis, change_by_bin, concept_figures
from stream.metrics.keys import Key
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.periods import Json, Periods, period_name, significant
from stream.plan.fields.base import VALUES, Axis
from stream.plan.plan import Plan
from stream.plan.tumbling import Window
from stream.wording import category


def performance(periods: Periods) -> list[Json]:
    """A series for each metric of performance that the model has."""
    return [periods.series(figure) for figure in performance_figures(periods.plan, periods.summaries)]


def concept(periods: Periods, incidents: Sequence[Incident]) -> Json | None:
    """Of the mature columns in the newest concept incident, or of all: one window is too noisy to draw."""
    plan, pooled = periods.plan, periods.pooled
    mature = [at for at, verdict in enumerate(pooled.label_verdicts) if verdict]
    if not plan.labelling or not plan.has_label_baseline or not mature:
        return None
    incident = next((incident for incident in reversed(incidents) if incident.kind == "concept"), None)
    during = [at for at in mature if incident and _overlaps(incident, pooled.windows[at])]
    chosen = during or mature
    total = pooled.summaries[chosen].sum(axis=0, keepdims=True)
    sizes = {figure.key: significant(figure.value)[0] for figure in concept_figures(plan, total)}
    axes = []
    for axis in plan.labelling.axes:
        rows = along_axis(plan, total, axis)[0][0].sum(axis=0)
        before = along_axis(plan, plan.reference[None], axis)[0][0].sum(axis=0)
        shown = np.flatnonzero(np.minimum(rows, before) >= FEWEST_EVENTS)
        labels = _axis_labels(plan, axis)
        axes.append(
            {
                "name": category(axis.field),
                "bins": [labels[at] for at in shown],
                "rows": np.rint(rows[shown]).astype(int).tolist(),
                "change": significant(change_by_bin(plan, total, axis)[0][shown]),
                "size": sizes.get(Key("concept_shift_uniform", axis.field)),
            }
        )
    if not any(axis["bins"] for axis in axes):
        return None
    period = Window(pooled.windows[chosen[0]].start_ms, pooled.windows[chosen[-1]].end_ms)
    return {
        "period": period_name(plan, period),
        "incident": incident.id if incident and during else None,
        "unit": "number" if plan.config.task == "regression" else "share",
        "absolute": sizes[Key("concept_shift_absolute")],
        "directional": sizes[Key("concept_shift_directional")],
        "axes": [axis for axis in axes if axis["bins"]],
    }


def _overlaps(incident: Incident, window: Window) -> bool:
    has_cleared = incident.cleared_ms is not None and incident.cleared_ms <= window.start_ms
    return incident.began_ms < window.end_ms and not has_cleared


def _axis_labels(plan: Plan, axis: Axis) -> list[str]:
    field, can_be_named = plan.by_name[axis.field], plan.counts(plan.reference, axis.field) >= FEWEST_EVENTS
    by_bin = (np.flatnonzero(axis.bins[VALUES] == at).tolist() for at in range(axis.size))
    return [field.label_of(codes, can_be_named) if codes else "(missing)" for codes in by_bin]

"""What labels show: performance, and how the concept has shifted along each feature."""

from collections.abc import Sequence

import numpy as np

from stream.monitor.catalogue import Key
from stream.monitor.figures.concept import along_axis, change_by_bin, concept_figures
from stream.monitor.figures.performance import expected_figures, performance_figures
from stream.monitor.incidents import Incident
from stream.monitor.rates import FEWEST_EVENTS
from stream.monitor.wording import bin_labels, category, span
from stream.outputs.page.periods import REFERENCE, Json, Periods, period_name, significant
from stream.windows.binning import Bins, psi_counts
from stream.windows.labelling import Axis
from stream.windows.tumbling import Window

_LISTED_CATEGORIES = 2


def performance(periods: Periods) -> list[Json]:
    plan, summaries = periods.plan, periods.summaries
    if not plan.labelling:
        return []
    figures = [*performance_figures(plan, summaries), *expected_figures(plan, summaries)]
    return [periods.series(each) for each in figures if "_change_from_" not in each.key.metric]


def concept(periods: Periods, incidents: Sequence[Incident]) -> Json | None:
    """Of the mature columns in the newest concept incident, or of all: one window is too noisy to draw."""
    plan, pooled = periods.plan, periods.pooled
    mature = [at for at, verdict in enumerate(pooled.label_verdicts) if verdict]
    if not plan.labelling or not plan.has_label_baseline or not mature:
        return None
    incident = next((each for each in reversed(incidents) if each.kind == "concept"), None)
    during = [at for at in mature if incident and _overlaps(incident, pooled.windows[at])]
    chosen = during or mature
    total = pooled.summaries[chosen].sum(axis=0, keepdims=True)
    sizes = {each.key: significant(each.value)[0] for each in concept_figures(plan, plan.labelling, total)}
    axes = []
    for at, axis in enumerate(plan.labelling.axes):
        rows, before = (
            along_axis(plan, each, at)[0][0].sum(axis=0) for each in (total, plan.reference[None])
        )
        shown = np.flatnonzero(np.minimum(rows, before) >= FEWEST_EVENTS)
        labels = _axis_labels(periods, plan.bins[axis.field], axis)
        axes.append(
            {
                "name": category(axis.field),
                "bins": [labels[each] for each in shown],
                "rows": np.rint(rows[shown]).astype(int).tolist(),
                "change": significant(change_by_bin(plan, total, at)[0][shown]),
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


def _axis_labels(periods: Periods, bins: Bins, axis: Axis) -> list[str]:
    """An axis merges a field's codes into fewer bins than PSI's."""
    counts = psi_counts(bins, periods.plan.counts(periods.summaries[REFERENCE], bins.name))
    labels, names = [], bin_labels(bins)
    for at in range(axis.size):
        codes = np.flatnonzero(axis.bins[: bins.value_bins] == at).tolist()
        if not codes:
            labels.append("(missing)")
        elif bins.type == "numeric":
            labels.append(span(bins.edges, codes[0], codes[-1]))
        else:
            common = [names[code] for code in codes if counts[code] >= FEWEST_EVENTS][:_LISTED_CATEGORIES]
            labels.append(", ".join(common + ["(others)"] * (len(codes) > len(common))))
    return labels

"""All that is drawn of one model, below its verdict."""

from collections.abc import Sequence

import numpy as np

from stream.alerts.blind_spots import blind_spots
from stream.alerts.changes import Change
from stream.alerts.findings import Findings, JudgedWindows
from stream.events.tally import Tally
from stream.metrics.catalogue import decision_figures, label_figures, subject_of
from stream.metrics.declaration import Figure
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.changes import Listed, described, listed, periods_of
from stream.outputs.page.fields import fields, paired
from stream.outputs.page.groups import attributes
from stream.outputs.page.outcomes import concept, performance
from stream.outputs.page.outline import MOST_PLANS, PAGE_CELLS, Outline, as_piece, end_to_end, period_name
from stream.outputs.page.periods import Json, Periods
from stream.outputs.page.provenance import provenance
from stream.outputs.page.validation import limits, score_bands
from stream.plan.layout import EVENTS
from stream.wording import counted, one_line

_CELLS_A_WATCH = 300
_FEWEST_WATCHES = 8


def detail_of(found: Findings, models: int = 1) -> Json:
    """For a page that has so many models."""
    shown, earlier, changes = found.by_plan[-MOST_PLANS:], found.by_plan[:-MOST_PLANS], found.changes
    cells = PAGE_CELLS // (models * max(len(shown), 1))
    left_out = counted(sum(len(judged.windows) for judged in earlier), "window")
    notes = [f"Not drawn: {left_out} under earlier references or configs."] if earlier else []
    return detail([periods_in(judged, listed(changes, cells), cells) for judged in shown], changes, notes)


def periods_in(judged: JudgedWindows, changes: Sequence[Listed], cells: int) -> Periods:
    """Of windows that are all at hand."""
    is_mature = np.array([verdict is not None for verdict in judged.label_verdicts])
    events, plan = judged.summaries[:, EVENTS], judged.alert_set.plan
    outline = Outline(plan, judged.windows, events, is_mature, periods_of(changes), cells, judged.summaries)
    return Periods(outline, end_to_end([as_piece(judged[piece]) for piece in outline.pieces]))


def detail(plans: Sequence[Periods], changes: Sequence[Change], notes: Sequence[str]) -> Json:
    """`plans` is oldest first. `notes` say what is left out."""
    if not plans:
        return {"plans": [], "changes": [], "moreChanges": 0, "notes": notes}
    shown = listed(changes, plans[-1].outline.cells)
    return {
        "plans": [_plan(periods, shown) for periods in plans],
        "changes": [described(plans[-1].plan, *own) for own in shown],
        "moreChanges": len(changes) - len(shown),
        "notes": notes,
    }


def of_outcomes(periods: Periods) -> Json:
    """The sections on performance and fairness."""
    return {
        **performance(periods),
        "bands": score_bands(periods),
        "limit": periods.plan.config.alerts.min_impact_ratio,
        "attributes": attributes(periods),
    }


def _plan(periods: Periods, changes: Sequence[Listed]) -> Json:
    plan, outline, shown = periods.plan, periods.outline, fields(periods)
    unseen = list(blind_spots(Findings([periods.pieces], [], Tally()), np.diff(outline.bounds)))
    if hidden := len(plan.fields) - len(shown):
        unseen.append(f"This page has no room for the {counted(hidden, 'field')} that moved least.")
    if periods.events.min() < FEWEST_EVENTS:
        unseen.append(f"Figures of fewer than {FEWEST_EVENTS} events are left out, to show no single event.")
    along = {name for _, incidents in changes for own in incidents for name in own.figures.get("along", ())}
    return {
        "name": period_name(plan, outline.span(slice(0, len(outline.windows)))),
        "events": int(periods.events[periods.columns].sum()),
        "windows": len(outline.windows),
        "window": plan.config.window,
        "isRows": plan.config.window_size.unit == "rows",
        "periods": periods.described(),
        "columns": len(outline.columns),
        "paired": paired(periods),
        "fields": shown,
        "watches": _watches(periods),
        **of_outcomes(periods),
        "limits": limits(periods),
        "concept": concept(periods, along),
        "blindSpots": unseen,
        **provenance(plan),
    }


def _watches(periods: Periods) -> list[Json]:
    """The alerts that no other section draws, those that were open or nearest to their threshold first."""
    plan, alert_set = periods.plan, periods.pieces.alert_set
    kinds = alert_set.decision_alerts | alert_set.label_alerts
    keys = [key for key, kind in kinds.items() if key.metric != "psi" and kind != "limit"]
    keys.sort(key=lambda key: (not periods.alerting[key].any(), -np.nan_to_num(periods.ratios[key]).max()))
    found = (*decision_figures(plan, periods.summaries, True), *label_figures(plan, periods.summaries, True))
    figures = {figure.key: figure for figure in found}
    return [
        {"name": subject_of(key), "label": one_line(subject_of(key)), **periods.watch(key)}
        | ({} if key.group else periods.series(_by_window(periods, figures[key])))
        for key in keys[: max(periods.outline.cells // _CELLS_A_WATCH, _FEWEST_WATCHES)]
    ]


def _by_window(periods: Periods, figure: Figure) -> Figure:
    """Periods hold different numbers of windows, so their volumes are given for one that has events."""
    if figure.key.metric != "volume":
        return figure
    windows = [own.windows.stop - own.windows.start for own in periods.outline.periods]
    return figure._replace(value=figure.value / np.array([*windows, np.nan]))

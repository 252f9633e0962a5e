"""All that is drawn of one model, below its verdict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stream.alerts.blind_spots import blind_spots
from stream.alerts.findings import Findings
from stream.alerts.incidents import Incident
from stream.events.tally import Tally
from stream.metrics.catalogue import subject_of
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.columns import Columns, end_to_end
from stream.outputs.page.fields import fields
from stream.outputs.page.groups import attributes
from stream.outputs.page.outcomes import concept, performance
from stream.outputs.page.periods import Json, Periods
from stream.outputs.page.provenance import provenance
from stream.outputs.text import WITHDRAWN
from stream.wording import category, counted

_CELLS_AN_INCIDENT = 12
_FEWEST_INCIDENTS = 20
_MOST_WATCHES = 40
_SHOWN_BY_FIELD = ("psi", "out_of_range_rate", "repeated_value_rate", "new_value_rate")


def detail(plans: Sequence[Columns], incidents: Sequence[Incident], cells: int, notes: Sequence[str]) -> Json:
    """`plans` is oldest first, and `cells` is the room that each has. `notes` say what is left out."""
    listed = sorted(incidents, key=lambda incident: (incident.cleared_ms is not None, -incident.raised_ms))
    most = max(cells // _CELLS_AN_INCIDENT, _FEWEST_INCIDENTS)
    if len(listed) > most:
        notes = [*notes, f"Only {most:,} of {len(listed):,} incidents are shown, open and newest first."]
    return {
        "plans": [_plan(columns, incidents, cells) for columns in plans],
        "incidents": [_incident(incident) for incident in listed[:most]],
        "notes": notes,
    }


def _plan(columns: Columns, incidents: Sequence[Incident], cells: int) -> Json:
    periods = Periods(columns)
    plan, shown = periods.plan, fields(periods, cells)
    unseen = _blind_spots(columns)
    if hidden := len(plan.fields) - len(shown):
        unseen.append(f"This page has no room for the {counted(hidden, 'field')} that moved least.")
    if periods.events.min() < FEWEST_EVENTS:
        unseen.append(f"Figures of fewer than {FEWEST_EVENTS} events are left out, to show no single event.")
    return {
        "windows": columns.windows,
        "window": plan.config.window,
        "isRows": plan.config.window_size.unit == "rows",
        "periods": periods.described(),
        "mature": [verdict is not None for verdict in columns.pooled.label_verdicts],
        "fields": shown,
        "watches": _watches(periods),
        "limit": plan.config.alerts.min_impact_ratio,
        "attributes": attributes(periods, cells),
        "performance": performance(periods),
        "concept": concept(periods, incidents),
        "blindSpots": unseen,
        **provenance(plan),
    }


def _blind_spots(columns: Columns) -> list[str]:
    """They speak of the newest window alone and of the total, so it is split off from its column."""
    whole, newest = columns.pooled.pooled(None), columns.newest
    earlier = replace(whole, summaries=whole.summaries - newest.summaries)
    judged = replace(end_to_end([earlier, newest]), alert_set=whole.alert_set)
    return list(blind_spots(Findings([judged], [], Tally())))


def _watches(periods: Periods) -> list[Json]:
    """The detectors that are not a field's own, those nearest to their threshold first."""
    ratios = {
        key: np.nan_to_num(ratio)
        for key, ratio in periods.ratios.items()
        if key.metric != "psi" and not key.is_limit
    }
    ranked = sorted(ratios, key=lambda key: (-ratios[key][-1], -ratios[key].max()))
    return [{"name": category(subject_of(key)), **periods.watch(key)} for key in ranked[:_MOST_WATCHES]]


def _incident(incident: Incident) -> Json:
    return {
        "id": incident.id,
        "kind": incident.kind,
        "what": incident.what
        + (f" (accepted: {incident.note})" if incident.note else "")
        + f" ({WITHDRAWN})" * incident.is_withdrawn,
        "field": incident.key.field if incident.key.metric in _SHOWN_BY_FIELD else None,
        "began": int(incident.began_ms),
        "raised": int(incident.raised_ms),
        "cleared": incident.cleared_ms and int(incident.cleared_ms),
        "isProvisional": bool(incident.is_provisional),
    }

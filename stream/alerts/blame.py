"""Working out an incident's `Blame`, when it is raised."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.evidence import arcsine
from stream.alerts.impacts import Impacts, attribution_of
from stream.alerts.incidents import Blame, Incident
from stream.metrics.catalogue import decision_figures, label_figures
from stream.metrics.families.blame import confined_to, output_change
from stream.metrics.families.estimates import estimated_rates
from stream.metrics.families.fields import RECODED_SHARE
from stream.metrics.keys import SCORING
from stream.plan.fields.base import VALUES
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.plan.tumbling import Window
from stream.windows.scored_rows import ScoredRows

_LEAST_MOVE_SD = 0.05  # of the mean output; a smaller move says nothing of what made it
_SURE_Z = 3
_MOSTLY = 1 / 2
_HARDLY = 1 / 4  # the surrogate's bins understate a large move, so this leaves room
_LEAST_FIT = 0.5  # of a surrogate that may rule the features out
_ESTIMATED_AS = {"brier": "accuracy", "macro_f1": "accuracy", "bias": "mae"}


def assign_blame(
    plan: Plan, together: Sequence[Incident], periods: Mapping[int, Floats], scored: ScoredRows | None
) -> None:
    """To incidents that one window has raised, given its rows and the summary since each began."""
    attribution = None if scored is None else cache(partial(attribution_of, plan, scored))
    impacts = {began_ms: Impacts(plan, period, attribution) for began_ms, period in periods.items()}
    for incident in together:
        incident.blame = _blame(plan, incident, impacts[incident.began_ms])


def _blame(plan: Plan, incident: Incident, impacts: Impacts) -> Blame:
    key, period = incident.key, impacts.period
    if key == SCORING:
        return Blame(is_explained=False, is_by_inputs=False)
    if key.field in plan.config.features and not key.group:
        return Blame(key.field, impacts.by_feature.get(key.field, 0), confined_to(plan, period, key.field))
    if key.metric == "joint_drift" and not key.is_limit:
        names = incident.figures.get("fields") or incident.figures["pairs"][0]["fields"]
        return Blame(names[0])
    if incident.kind == "performance":
        is_explained = _explains_performance(plan, key.metric, period)
        if is_explained and _has_new_cut_off(plan, period):
            return Blame(is_explained=True, is_by_inputs=False)
    elif incident.kind == "prediction" and key.field != "score" and _has_new_cut_off(plan, period):
        is_explained = False
    else:
        is_explained = _explains_output(plan, sum(impacts.by_feature.values()), period)
    moved = impacts.moved
    ranked = {name: own for name, own in impacts.by_feature.items() if name in moved} if is_explained else {}
    if not ranked:
        return Blame(is_explained=is_explained, is_by_inputs=bool(moved))
    feature = max(ranked, key=lambda name: abs(ranked[name]))
    return Blame(feature, ranked[feature], confined_to(plan, period, feature), is_explained)


def mark_recodings(
    plan: Plan, incidents: Iterable[Incident], broken: Sequence[Window], summaries: Floats
) -> None:
    """Marks those whose new categories had taken the known ones' place in a broken window."""
    starts_ms, ends_ms = np.transpose(broken)
    for incident in incidents:
        field = plan.by_name.get(incident.key.field)
        if field and incident.key.metric == "unseen_rate" and not incident.key.is_limit:
            # A new spelling may start late in a window, and be plain only in the next.
            during = summaries[(starts_ms <= incident.raised_ms) & (incident.raised_ms <= ends_ms)]
            if np.any(plan.counts(during, field.name)[:, field.unseen] > RECODED_SHARE * during[:, EVENTS]):
                incident.blame = replace(incident.blame, is_recoding=True)


def _has_new_cut_off(plan: Plan, period: Floats) -> bool:
    """Whether decisions have moved mostly otherwise than the reference's cut-off would have moved them."""
    score, decision = plan.roles
    if plan.config.task != "binary" or not score or not decision:
        return False
    both = np.vstack([plan.reference, period])
    by_score = shares(plan.counts(both, score.name)[:, VALUES])[
        :, :: 1 if plan.config.score_is_inverted else -1
    ]
    before, now = shares(plan.counts(both, decision.name)[:, VALUES])[:, plan.positive].sum(axis=1)
    expected = np.interp(before, *np.cumsum(np.column_stack([[0, 0], by_score]), axis=1))
    moved_sd, unexplained_sd = np.abs(arcsine(now) - arcsine([before, expected])).tolist()
    return bool(unexplained_sd > max(_MOSTLY * moved_sd, _least_move_sd(period)))


def _least_move_sd(period: Floats) -> float:
    return max(_LEAST_MOVE_SD, float(_SURE_Z / np.sqrt(period[EVENTS])))


def _explains_output(plan: Plan, by_features: float, period: Floats) -> bool | None:
    surrogate = plan.surrogate
    if (
        not surrogate
        or not abs(change := output_change(plan, period)) > _least_move_sd(period) * surrogate.sd
    ):
        return None
    if by_features / change >= _MOSTLY:
        return True
    return False if by_features / change < _HARDLY and surrogate.explained >= _LEAST_FIT else None


def _explains_performance(plan: Plan, metric: str, period: Floats) -> bool | None:
    if metric.startswith("estimated_"):
        return True
    metric, both = _ESTIMATED_AS.get(metric, metric), np.vstack([plan.reference, period])
    figures = (*decision_figures(plan, both), *label_figures(plan, both))
    values = {figure.key.metric: figure.value for figure in figures if not figure.key.field}
    values |= {f"estimated_{name}": ratio(*counts) for name, counts in estimated_rates(plan, both).items()}
    if np.isnan(values.get(f"estimated_{metric}", np.nan)).any():  # with no outcome model, only this has one
        metric = "accuracy"
    measured, estimated = (
        np.diff(values.get(name, [np.nan] * 2)) for name in (metric, f"estimated_{metric}")
    )
    (share,) = ratio(estimated * np.sign(measured), np.abs(measured))
    return None if np.isnan(share) else bool(share >= _MOSTLY)

"""A judge's state across a change of plan: what the change does not touch carries on."""

from typing import Any

import numpy as np

from detectors.budgeted import State
from stream.alerts.alert_set import AlertSet
from stream.alerts.detector import carried_over
from stream.alerts.judge import part_of_state, whole_state
from stream.alerts.new_values import NewValueCheck
from stream.config.edits import refitted
from stream.metrics.catalogue import relaid
from stream.metrics.families.values import NEW_VALUE
from stream.metrics.keys import Key
from stream.metrics.watch import Watch
from stream.plan.plan import Plan

# How near two baselines must be to be the same: a period that is read again may have gained late events.
_RTOL = 0.02
_ATOL = 0.001
_EVIDENCE = ("sums", "sum", "firing", "alerting", "pooled", "held", "before_block", "block", "run", "recent")


def continued(old: AlertSet, state: State, new: AlertSet, fresh: State, on_labels: bool) -> State:
    """The new plan's own first state, `fresh`, with all of the old one's that still applies."""
    before, now = (old.labels, new.labels) if on_labels else (old.decisions, new.decisions)
    if not before or not now:
        return fresh
    result = dict(fresh)
    if (old.plan.config.window_size, old.plan.config.timezone) == (
        new.plan.config.window_size,
        new.plan.config.timezone,
    ):
        watches = {watch.key: watch for watch in before.watches}
        touched = [
            watch.key
            for watch in now.watches
            if not _is_same(old.plan, watches.get(watch.key), new.plan, watch)
        ]
        sums = (part_of_state(own, "sums") or {} for own in (state, fresh))
        result |= whole_state(sums=carried_over(next(sums), next(sums), touched))
        if not on_labels:
            check = NewValueCheck(
                new,
                part_of_state(state, "new_values"),
                [Key(NEW_VALUE, key.field) for key in touched if key.metric == "psi"],
            )
            result |= whole_state(new_values=check.state())
        if old.plan.config.where == new.plan.config.where:
            result |= whole_state(volume=part_of_state(state, "volume") or {})
    if on_labels:
        return result | _of_labels(old.plan, state, new.plan)
    for attribute in new.plan.attributes:
        if attribute in old.plan.attributes and old.plan.favourable == new.plan.favourable:
            name = f"limit.{attribute.name}"
            result |= whole_state(**{name: part_of_state(state, name) or {}})
    return result | {"has_judged": state["has_judged"]}


def restarted(state: State) -> State:
    """A judge's state with what it has learnt of cycles and of the reference, but no evidence of a change."""
    result = dict(state)
    for name, values in state.items():
        if (
            name.rpartition(".")[2] in _EVIDENCE
            or name == "has_judged"
            or name.startswith("new_values.today")
        ):
            result[name] = np.zeros_like(values)
        elif name == "volume.start_ms":
            result[name] = np.array(np.nan)
        elif name.startswith("check.recent_"):
            result[name] = values[..., :0]
    return result


def _is_same(old: Plan, before: Watch | None, new: Plan, now: Watch) -> bool:
    if not before or old.by_name.get(now.key.field) != new.by_name.get(now.key.field):
        return False
    means = before.reference.mean, now.reference.mean
    return means[0].shape == means[1].shape and np.allclose(*means, rtol=_RTOL, atol=_ATOL)


def _of_labels(old: Plan, state: State, new: Plan) -> dict[str, Any]:
    """The concept check's rows and the baseline so far, if the new plan has no axis that they lack."""
    assert old.labelling and new.labelling
    if "labels" in refitted(old.config, new.config) or any(
        axis not in old.labelling.axes for axis in new.labelling.axes
    ):
        return {}
    check = dict(part_of_state(state, "check") or {})
    for name in ("reference_codes", "recent_codes"):
        by_name, nothing = dict(zip(old.kept_codes, check[name], strict=True)), np.zeros_like(check[name][0])
        check[name] = np.array([by_name.get(row, nothing) for row in new.kept_codes])
    gathered = {
        "gathered": relaid(state["gathered"], old, new, 0),
        "gathered_windows": state["gathered_windows"],
    }
    return {**gathered, **whole_state(check=check)}

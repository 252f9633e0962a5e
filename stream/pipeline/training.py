"""From a reference's events to a plan, and to judges that have studied it."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from detectors.budgeted import State
from stream.alerts.alert_set import AlertSet
from stream.alerts.calendar import Calendar
from stream.alerts.judge import DecisionJudge, LabelJudge
from stream.config.model import ModelConfig
from stream.events.batch import Events
from stream.events.times import EARLIEST_MS
from stream.metrics.catalogue import summariser_for, with_every_part
from stream.plan.fit import fit_plan
from stream.plan.plan import Plan
from stream.windows.decision_rows import DecisionRows
from stream.windows.summary import Summariser

_MOST_FINGERPRINTS = 10_000  # over a year of hourly windows


class Trained(NamedTuple):
    """A new plan, and the first state of its two judges."""

    alert_set: AlertSet
    decision_state: State
    label_state: State


def plan_for(model: ModelConfig, reference: Events) -> tuple[Plan, DecisionRows | None]:
    """The plan with its reference's summary, and a sample of the reference's labelled rows."""
    return with_reference(fit_plan(model, reference), reference)


def with_reference(bare: Plan, reference: Events) -> tuple[Plan, DecisionRows | None]:
    """The same, for a plan that is fitted already."""
    plan = with_every_part(bare)
    _, summary, sample, _ = summariser_for(plan).whole(reference)
    dated = Summariser(bare.replace(labelling=None, surrogate=None)).by_window(
        reference[reference.times_ms >= EARLIEST_MS]
    )
    windows = {
        window.start_ms: plan.fingerprint(own) for window, own, *_ in islice(dated, _MOST_FINGERPRINTS)
    }
    return plan.replace(reference_summary=np.nan_to_num(summary).tolist(), reference_windows=windows), sample


def train(model: ModelConfig, reference: Events, **stamps: object) -> Trained:
    """`stamps` are the plan's fields that say where the reference came from."""
    plan, sample = plan_for(model, reference)
    return studied(plan.replace(**stamps), reference, sample)


def studied(plan: Plan, reference: Events | None = None, sample: DecisionRows | None = None) -> Trained:
    """With no rows, the judges learn cycles from the stream."""
    alert_set, pieces = AlertSet(plan), None if reference is None else Calendar(plan).cut(reference)
    alert_set.check_limits()
    label_state = LabelJudge(alert_set).study(pieces, sample).state() if alert_set.labels else {}
    return Trained(alert_set, DecisionJudge(alert_set).study(pieces).state(), label_state)

"""From a reference's events to a plan, and to judges that have studied it."""

from typing import NamedTuple

from detectors.budgeted import State
from stream.config.model import ModelConfig
from stream.events.batch import Events
from stream.monitor.calendar import Calendar
from stream.monitor.judge import DecisionJudge, LabelJudge
from stream.monitor.panel import Panel
from stream.windows.fit import fit_plan


class Trained(NamedTuple):
    panel: Panel
    decision_state: State
    label_state: State


def train(model: ModelConfig, reference: Events, **stamps: object) -> Trained:
    """`stamps` are the plan's fields that say where the reference came from."""
    plan, sample = fit_plan(model, reference)
    plan = plan.but(**stamps)
    panel, pieces = Panel(plan), Calendar(plan).cut(reference)
    label_state = LabelJudge(panel).study(pieces, sample).state() if panel.labels else {}
    return Trained(panel, DecisionJudge(panel).study(pieces).state(), label_state)

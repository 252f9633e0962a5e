"""What a rule is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stream.outputs.series import PREFIX

Severity = Literal["critical", "warning", "info"]
DEFAULT_JOB = "driftgauge"
# Replicas serve the same figures, so rules take the greatest over every label but these.
DEPLOYMENT = "namespace, job"
MODEL = f"{DEPLOYMENT}, model"
# As long as the service takes to call a backlog catching up.
CATCHING_UP_HOLD = "30s"


@dataclass(frozen=True)
class Rule:
    """A Prometheus alert rule, with its runbook."""

    name: str
    severity: Severity
    expr: str
    """`$job` stands for the name of the scrape job."""
    hold: str
    summary: str
    description: str
    steps: Sequence[str]
    """The runbook, in Markdown."""
    dashboard: str = "pipeline"


def in_state(state: str) -> str:
    """A PromQL expression for the models that have that status."""
    return f'max by ({MODEL}) ({PREFIX}status{{state="{state}"}}) == 1'


def lasting(name: str, by: str, now: str, lately: str) -> str:
    """`now`, held back while its model catches up. Both expressions give the labels `by`.

    Once firing, it lasts through a backlog and, as `lately`, through a restart: else it would page twice.
    """
    return (
        f"{now}\n"
        f"  unless on ({MODEL}) {in_state('catching_up')}\n"
        "or (\n"
        f"  {now}\n"
        f"  or {lately}\n"
        f"    unless on ({MODEL}) {PREFIX}status\n"
        f') and on ({by}) ALERTS{{alertname="{name}", alertstate="firing"}}'
    )

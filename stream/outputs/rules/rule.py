"""What a rule is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stream.config.parts import REPLICA_LABELS, Severity
from stream.outputs.series import PREFIX

DEFAULT_JOB = "driftgauge"
# Replicas serve the same figures, so rules take the greatest over every label but these.
DEPLOYMENT = "namespace, job"
MODEL = f"{DEPLOYMENT}, model"
# Not `by`, where a model's own labels must stay: they are not known here.
OVER_REPLICAS = f"max without ({', '.join(REPLICA_LABELS)})"
# As long as the service takes to call a backlog catching up.
CATCHING_UP_HOLD = "30s"


@dataclass(frozen=True)
class Rule:
    """A Prometheus alert rule, with its runbook."""

    name: str
    severity: Severity | None
    """None if the series has its own."""
    expr: str
    """`$job` stands for the name of the scrape job."""
    hold: str
    summary: str
    description: str
    steps: Sequence[str]
    """The runbook, in Markdown."""
    dashboard: str = "pipeline"
    view: str = ""
    """More of the dashboard's query string, as a template."""
    labels: Mapping[str, str] = field(default_factory=dict)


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


def while_served(name: str, by: str, series: str) -> str:
    """`lasting`, for a series that exists only while the alert should fire."""
    return lasting(name, by, f"max by ({by}) ({series})", f"max by ({by}) (last_over_time({series}[15m]))")


def with_model_labels(expr: str) -> str:
    """With the model's `alerts.labels`. A model has one such alert at a time."""
    one, info = f"topk by ({MODEL}) (1, {expr})", f"{PREFIX}model_info"
    labels = f"({OVER_REPLICAS} ({info}) or on ({MODEL}) {OVER_REPLICAS} (last_over_time({info}[15m])))"
    return f"{one}\n* on ({MODEL}) group_right (cause, field) {labels}\nor on ({MODEL}) {one}"

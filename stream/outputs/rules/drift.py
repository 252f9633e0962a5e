"""A rule for each kind of incident.

People are told of changes. These are the detail, for Alertmanager's page and for those who route by name.
"""

from stream.metrics.keys import KINDS, Kind
from stream.outputs.rules.responses import PAST_LIMIT, RESPONSES, Response
from stream.outputs.rules.rule import CATCHING_UP_HOLD, MODEL, Rule, while_served
from stream.outputs.series import PREFIX

_BEGAN = "incident_began_timestamp_seconds"
_INCIDENT = f"{MODEL}, kind, metric, field, group, incident, change, what, direction, provisional"
_DESCRIPTION = (
    "{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, "
    "since {{ $value | humanizeTimestamp }}."
    '{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, '
    "so it may be a daily or weekly cycle.{{ end }}"
)


def _rule(kind: Kind, response: Response, summary: str, only: str = "") -> Rule:
    """`only` narrows the kind's incidents."""
    matchers = ", ".join(filter(None, (f'kind="{kind}"', only)))
    return Rule(
        response.rule,
        "info",
        while_served(response.rule, _INCIDENT, f"{PREFIX}{_BEGAN}{{{matchers}}}"),
        hold=CATCHING_UP_HOLD,
        summary=summary,
        description=f"{_DESCRIPTION} {response.first_step}",
        steps=(response.first_step, *response.next_steps),
        dashboard=response.dashboard,
        labels={"scope": "incident"},
    )


DRIFT_RULES = [
    *(_rule(kind, RESPONSES[kind], summary) for kind, summary in KINDS.items() if kind != "fairness"),
    _rule(
        "fairness", RESPONSES["fairness"], "A gap between groups has changed", only='metric!="impact_ratio"'
    ),
    _rule("fairness", PAST_LIMIT, "A group's impact ratio is past its limit", only='metric="impact_ratio"'),
]

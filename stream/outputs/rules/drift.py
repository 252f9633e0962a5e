"""A rule for each kind of incident.

The service decides what has drifted. These rules only decide when a person hears of it.
"""

from stream.monitor.catalogue import KINDS, Kind
from stream.outputs.rules.responses import PAST_LIMIT, RESPONSES, Response
from stream.outputs.rules.rule import CATCHING_UP_HOLD, MODEL, Case, Rule, lasting, sample
from stream.outputs.series import PREFIX

_BEGAN = "incident_began_timestamp_seconds"
_INCIDENT = f"{MODEL}, kind, metric, field, group, incident, what, direction, provisional"
_DESCRIPTION = (
    "{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, "
    "since {{ $value | humanizeTimestamp }}."
    '{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, '
    "so it may be a daily or weekly cycle.{{ end }}"
)


def _rule(kind: Kind, response: Response, summary: str, metric: str = "psi", only: str = "") -> Rule:
    """`only` narrows the kind's incidents, and `metric` is one that it lets through."""
    matchers = ", ".join(filter(None, (f'kind="{kind}"', only)))
    began = f"{PREFIX}{_BEGAN}{{{matchers}}}"
    first, second = (sample(_BEGAN, kind=kind, metric=metric, incident=each) for each in "12")
    catching_up = sample("status", state="catching_up")
    return Rule(
        response.rule,
        response.severity,
        lasting(
            response.rule,
            _INCIDENT,
            now=f"max by ({_INCIDENT}) ({began})",
            lately=f"max by ({_INCIDENT}) (last_over_time({began}[15m]))",
        ),
        hold=CATCHING_UP_HOLD,
        summary=summary,
        description=f"{_DESCRIPTION} {response.first_step}",
        steps=(response.first_step, *response.next_steps),
        firing=(
            Case("an alert is raised", {first: "_x20 60x20", catching_up: "0x40"}),
            Case("it was raised before the first scrape", {first: "60x40"}, at="2m"),
            Case("it is still open after catching up", {first: "60x40", catching_up: "1x20 0x20"}),
            Case("a backlog does not resolve it", {first: "60x40", catching_up: "0x10 1x30"}),
            Case("a restart does not resolve it", {first: "60x24 stale", catching_up: "0x24 stale"}),
            Case("one follows another", {first: "60x24 stale", second: "_x25 90x15", catching_up: "0x40"}),
        ),
        quiet=(
            Case("no alert is open", {catching_up: "0x40"}),
            Case("it has cleared", {first: "60x28 stale", catching_up: "0x40"}),
            Case("it was found while catching up", {first: "_x10 60x30", catching_up: "1x40"}),
            Case("its model was removed", {first: "60x10 stale", catching_up: "0x10 stale"}),
            Case("it is of another kind", {sample(_BEGAN, kind="other", metric=metric): "60x40"}),
        ),
        dashboard=response.dashboard,
    )


DRIFT_RULES = [
    *(_rule(kind, RESPONSES[kind], summary) for kind, summary in KINDS.items() if kind != "fairness"),
    _rule(
        "fairness",
        RESPONSES["fairness"],
        "A gap between groups has changed",
        metric="parity_gap",
        only='metric!="impact_ratio"',
    ),
    _rule(
        "fairness",
        PAST_LIMIT,
        "A group's impact ratio is past its limit",
        metric="impact_ratio",
        only='metric="impact_ratio"',
    ),
]

"""One rule for each kind of alert in the catalogue.

The service decides what has drifted. These rules only decide when a person hears of it.
"""

from typing import NamedTuple

from stream.monitor.catalogue import KINDS, Kind
from stream.outputs.rules.rule import MODEL, Case, Rule, Severity, in_state, sample
from stream.outputs.series import PREFIX


class Response(NamedTuple):
    severity: Severity
    first_step: str
    """One short line of plain text: it also stands beside the alert on the dashboards."""
    next_steps: tuple[str, ...]
    dashboard: str = "model"


RESPONSES: dict[Kind, Response] = {
    "data": Response(
        "warning",
        "Ask the feature's owner what changed upstream at that time.",
        (
            "Run `driftgauge history --model MODEL` to see which values moved, and from which window.",
            "Features that moved together usually share a source: look for a release, a new unit or a "
            "failed join there.",
            "See whether the score and the decisions moved too. If they did not, this can wait for "
            "working hours.",
            "If the data is wrong, mend its source; the alert then clears by itself. If the population has "
            "really changed, have the model's owner check the model on it, and replace the reference.",
        ),
    ),
    "prediction": Response(
        "critical",
        "Look for a feature that moved at the same time, or else a release of the model.",
        (
            "Read the favourable rate on the model's dashboard: it says how many people now get another "
            "decision.",
            "If a feature moved too, it is the likely cause: follow DriftgaugeDataDrift.",
            "If none did, look for a new model version, a new cut-off, or an input that is not monitored.",
            "Roll back a change that was not meant. After one that was, replace the reference.",
        ),
    ),
    "quality": Response(
        "warning",
        "Ask the field's owner why values are missing or spelt anew.",
        ("Look for a renamed key, a failed join or a new category in the producer's last release.",),
    ),
    "fairness": Response(
        "critical",
        "Tell the model's owner and whoever answers for fair treatment.",
        ("Look for a feature that moved for that group at the same time.",),
    ),
    "performance": Response(
        "warning",
        "Read the diagnosis: it says whether the inputs or the concept moved.",
        ("Check that labels still arrive, and still mean the same.",),
    ),
    "concept": Response(
        "critical",
        "Old labels now mislead: plan to retrain on labels from since the change.",
        ("First rule out a change in how labels are defined or collected.",),
    ),
}
_WATCH = f"{MODEL}, kind, metric, field, group"
_DESCRIPTION = (
    "{{ $labels.model }} has an open alert on {{ $labels.metric }}"
    "{{ with $labels.field }} of {{ . }}{{ end }}{{ with $labels.group }} for {{ . }}{{ end }}."
)


def _expr(name: str, kind: Kind) -> str:
    """The second half keeps a firing alert through a restart or a backlog, which would else page twice."""
    active = f'{PREFIX}alert_active{{kind="{kind}"}}'
    return (
        f"max by ({_WATCH}) ({active}) == 1\n"
        f"  unless on ({MODEL}) {in_state('catching_up')}\n"
        "or\n"
        f"max by ({_WATCH}) (last_over_time({active}[15m])) == 1\n"
        f'  and on ({_WATCH}) ALERTS{{alertname="{name}", alertstate="firing"}}\n'
        f"  unless on ({_WATCH}) max by ({_WATCH}) ({active}) == 0"
    )


def _rule(kind: Kind) -> Rule:
    name, response = f"Driftgauge{kind.title()}Drift", RESPONSES[kind]
    active = sample("alert_active", kind=kind, metric="psi", field="income")
    catching_up = sample("status", state="catching_up")
    return Rule(
        name,
        response.severity,
        _expr(name, kind),
        # As long as the service takes to call a backlog catching up.
        hold="30s",
        summary=KINDS[kind],
        description=f"{_DESCRIPTION} {response.first_step}",
        steps=(response.first_step, *response.next_steps),
        firing=(
            Case("an alert is raised", {active: "0x20 1x20", catching_up: "0x40"}),
            Case("it was raised before the first scrape", {active: "1x40"}, at="2m"),
            Case("it is still open after catching up", {active: "1x40", catching_up: "1x20 0x20"}),
            Case("a backlog does not resolve it", {active: "1x40", catching_up: "0x10 1x30"}),
            Case("a restart does not resolve it", {active: "1x24 stale"}),
        ),
        quiet=(
            Case("no alert is open", {active: "0x40"}),
            Case("it has cleared", {active: "1x28 0x10"}),
            Case("it was found while catching up", {active: "0x10 1x30", catching_up: "1x40"}),
            Case("its model was removed", {active: "1x10 stale"}),
            Case("it is of another kind", {sample("alert_active", kind="other", metric="psi"): "1x40"}),
        ),
        dashboard=response.dashboard,
    )


DRIFT_RULES = [_rule(kind) for kind in KINDS]

"""A rule for those whose policy sets a limit on PSI. It is outside the false-alert budget."""

from detectors.psi import MAJOR_PSI
from stream.outputs.rules.rule import CATCHING_UP_HOLD, MODEL, Case, Rule, lasting, sample
from stream.outputs.series import PREFIX

_NAME, _FIELD = "DriftgaugePsiHigh", f"{MODEL}, field"
_PSI, _NOISE = sample("psi", field="income"), sample("psi_noise", field="income")
_CATCHING_UP = sample("status", state="catching_up")

POLICY_RULES = [
    Rule(
        _NAME,
        "info",
        lasting(
            _NAME,
            _FIELD,
            now=f"max by ({_FIELD}) (({PREFIX}psi > {MAJOR_PSI}) > {PREFIX}psi_noise)",
            lately=f"max by ({_FIELD}) (last_over_time({PREFIX}psi[15m]))",
        ),
        hold=CATCHING_UP_HOLD,
        summary=f"A field's PSI is above {MAJOR_PSI} and above its noise level",
        description='{{ $labels.field }} of {{ $labels.model }} has a PSI of {{ $value | printf "%.2f" }} in '
        "the newest judged window. This is a policy limit, and opens no incident.",
        steps=(
            "Run `driftgauge incidents --active`. If the field has an incident, follow that alert's runbook.",
            "If it has none, this is one unusual window, a usual cycle, or a change that is yet to be "
            "confirmed. `driftgauge history` shows whether it lasts.",
            "Record it as your policy asks. If you have no such policy, silence this rule.",
        ),
        firing=(
            Case("it is above both", {_PSI: "0.3x40", _NOISE: "0.02x40"}),
            Case("a restart does not resolve it", {_PSI: "0.3x24 stale", _NOISE: "0.02x24 stale"}),
        ),
        quiet=(
            Case("a small window is within its noise", {_PSI: "0.3x40", _NOISE: "0.4x40"}),
            Case("it is under the limit", {_PSI: "0.2x40", _NOISE: "0.02x40"}),
            Case("it has fallen back", {_PSI: "0.3x27 0.1x12", _NOISE: "0.02x40", _CATCHING_UP: "0x40"}),
            Case("the window is an old one", {_PSI: "0.3x40", _NOISE: "0.02x40", _CATCHING_UP: "1x40"}),
        ),
        dashboard="model",
    )
]

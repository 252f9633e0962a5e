"""A rule for those whose policy sets a limit on PSI. It is outside the false-alert budget."""

from detectors.psi import MAJOR_PSI
from stream.outputs.rules.rule import CATCHING_UP_HOLD, MODEL, Rule, lasting
from stream.outputs.series import PREFIX

_NAME = "DriftgaugePsiHigh"
_FIELD = f"{MODEL}, field"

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
        dashboard="model",
    )
]

"""The rule that tells people of a change, once. Its labels are those that do not change as a change grows."""

from stream.outputs.rules.rule import CATCHING_UP_HOLD, MODEL, OVER_REPLICAS, Rule, lasting
from stream.outputs.series import PREFIX

_NAME = "DriftgaugeChange"
_BEGAN = f"{PREFIX}change_began_timestamp_seconds"
_SELECTOR = f"{PREFIX}change_info{{namespace=%q, job=%q, change=%q}}"
_WITH_WORDS = f'{{{{ with printf "{_SELECTOR}" $labels.namespace $labels.job $labels.change | query }}}}'


def _word(label: str) -> str:
    return f'{{{{ . | first | label "{label}" }}}}'


CHANGE_RULE = Rule(
    _NAME,
    None,
    lasting(
        _NAME,
        f"{MODEL}, change, cause, severity",
        now=f"{OVER_REPLICAS} ({_BEGAN}) * 1000",  # Grafana's links take milliseconds
        lately=f"{OVER_REPLICAS} (last_over_time({_BEGAN}[15m])) * 1000",
    ),
    hold=CATCHING_UP_HOLD,
    summary="Something has happened to a model",
    description="{{ $labels.model }}, change {{ $labels.change }}, cause {{ $labels.cause }}"
    f"{_WITH_WORDS}, since {{{{ . | first | value | humanizeTimestamp }}}}: "
    f"{_word('what')} {_word('next_step')}{{{{ end }}}}",
    steps=(
        "Read the alert: it names the cause, the field to look at first, and any harm. `driftgauge changes "
        "--active` shows the same, and `driftgauge incidents --active` the evidence.",
        "For the cause `pipeline`, follow DriftgaugeDataQuality. For `inputs`, follow DriftgaugeDataDrift, "
        "and for `model`, DriftgaugePredictionDrift.",
        "For `concept`, follow DriftgaugeConceptDrift. For `fairness`, follow DriftgaugeFairnessGapChanged, "
        "and for `limit`, DriftgaugeLimitBreached.",
        "If the change was intended, run `driftgauge accept --change ID --note TEXT`.",
    ),
    dashboard="model",
    view=f'&from={{{{ printf "%.0f" $value }}}}&to=now{_WITH_WORDS}'
    '{{ with . | first | label "field" }}&var-field={{ . | urlquery }}{{ end }}{{ end }}',
)

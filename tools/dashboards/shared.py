"""Figures that several dashboards show, and that must look alike on each."""

from stream.alerts.diagnosis import DIAGNOSES, State
from stream.alerts.status import STATUSES, Status
from stream.outputs.links import dashboard_path
from stream.outputs.rules.responses import RESPONSES
from tools.dashboards.looks import COLOURED_CELL, FILLED_CELL, Json, bands, link, words
from tools.dashboards.panels import Column, Panel, stat, table
from tools.dashboards.queries import WATCH, Query, latest, select

# From best to worst. Replicas are scraped at different moments, and the worse state is the one shown.
_STATE_COLOURS: dict[Status, str] = {
    "ok": "green",
    "learning": "blue",
    "catching_up": "purple",
    "stale": "orange",
    "alerting": "red",
    "failed": "dark-red",
}
_CODES = {state: list(_STATE_COLOURS).index(state) for state in STATUSES}
_SILENT_CODE, _SILENT = len(_CODES), "NO SIGNAL"
_CODED = " or ".join(select("status", f'state="{state}"') + f" * {code}" for state, code in _CODES.items())
_WAS_SEEN = f"max by (model) (last_over_time({select('status')}[$__range]))"

# A model whose series have gone stays on show, so that a dead monitor is not an empty, calm screen.
STATUS = Query(f"max by (model) ({_CODED}) or {_WAS_SEEN} * 0 + {_SILENT_CODE}", "{{model}}")
STATUS_LOOK = {
    **bands("dark-red"),
    **words(
        {code: (state.replace("_", " ").upper(), _STATE_COLOURS[state]) for state, code in _CODES.items()}
        | {_SILENT_CODE: (_SILENT, "dark-red")}
    ),
    "noValue": _SILENT,
}
STATUS_HELP = " ".join(
    [
        *(f"{state.replace('_', ' ').upper()}: {meaning}." for state, meaning in STATUSES.items()),
        f"{_SILENT}: The monitor or its store is down, or the model was removed.",
    ]
)
_DIAGNOSIS_COLOURS: dict[State, str] = {
    "no_drift": "green",
    "data_drift": "orange",
    "concept_drift": "red",
    "both": "dark-red",
    "awaiting_labels": "blue",
    "pipeline_fault": "purple",
    "undecided": "yellow",
}
_DIAGNOSED = " or ".join(
    select("diagnosis", f'state="{state}"') + f" * {code}" for code, state in enumerate(DIAGNOSES)
)
DIAGNOSIS = Query(f"max by (model) ({_DIAGNOSED})", "{{model}}")
DIAGNOSIS_LOOK = {
    **bands("gray"),
    **words({code: (DIAGNOSES[state][0], _DIAGNOSIS_COLOURS[state]) for code, state in enumerate(DIAGNOSES)}),
    "noValue": "No diagnosis",
}
DIAGNOSIS_HELP = (
    "Data drift: the inputs have moved. Concept drift: the same inputs now lead to other outcomes, which "
    "only labels can show. Pipeline fault: the feed is broken, so mend it and do not retrain. Undecided: too "
    "little was judged, or figures differ but not yet enough to alert. "
    "A model that is stale, or has no judged window, has no diagnosis."
)
OPEN_ALERTS = f"sum by (model) ({latest('alert_active', f'model, {WATCH}')})"
WINDOW_END_MS = f"{latest('window_end_timestamp_seconds')} * 1000"
_KEEP = "${datasource:queryparam}&${job:queryparam}&${__url_time_range}"


def link_to_model(name: str = "${__value.text:percentencode}") -> Json:
    """By default, to the model that a table's cell names."""
    return link("Open this model", f"{dashboard_path('model')}?var-model={name}&{_KEEP}")


def diagnosis_stat(width: int = 4) -> Panel:
    return stat("Diagnosis", DIAGNOSIS_HELP, DIAGNOSIS, look=DIAGNOSIS_LOOK, width=width, filled=True)


def _model_column() -> Column:
    return Column("Model", look=link_to_model() | {"custom.width": 140})


def open_changes_table(height: int = 6) -> Panel:
    began = latest("change_info", "model, change, severity, cause, what, next_step")
    severities = words(
        {"critical": ("critical", "red"), "warning": ("warning", "orange"), "info": ("info", "blue")}
    )
    return table(
        "Open changes",
        "What has happened, which feature did it, and whether the model is the worse for it. Each change "
        "holds one or more of the alerts below.",
        {
            "model": _model_column(),
            "change": Column("Change", look={"custom.width": 80}),
            "severity": Column("Severity", look=severities | FILLED_CELL | {"custom.width": 100}),
            "cause": Column("Cause", look={"custom.width": 100}),
            "what": Column("What happened"),
            "since": Column("Since", f"{began} * 1000", {"unit": "dateTimeAsIso", "custom.width": 170}),
            "next_step": Column("What to do", look=link("Runbooks", dashboard_path("runbooks"))),
        },
        sort_by="Since",
        empty="No open change is reported",
        height=height,
    )


def open_alerts_table(height: int = 7, where: str = "") -> Panel:
    began = latest("incident_began_timestamp_seconds", "model, incident, kind, what, provisional", where)
    advice = words({kind: (response.first_step, "text") for kind, response in RESPONSES.items()})
    thresholds = words({"true": ("provisional", "orange"), "false": ("settled", "text")})
    return table(
        "Open alerts",
        "What has moved, since when in event time, and what to do first. An alert raised on provisional "
        "thresholds may be a daily or weekly cycle. The advice links to the runbooks.",
        {
            "model": _model_column(),
            "incident": Column("Incident", look={"custom.width": 80}),
            "kind": Column("Kind", look=FILLED_CELL | bands("red") | {"custom.width": 110}),
            "what": Column("What moved"),
            "since": Column(
                "Since",
                # A copy of the kind, for the last column to turn into advice.
                f'label_replace({began} * 1000, "advice", "$1", "kind", "(.*)")',
                {"unit": "dateTimeAsIso", "custom.width": 170},
            ),
            "provisional": Column("Thresholds", look=thresholds | COLOURED_CELL | {"custom.width": 110}),
            "advice": Column("What to do", look=advice | link("Runbooks", dashboard_path("runbooks"))),
        },
        sort_by="Since",
        empty="No open alert is reported",
        height=height,
    )

"""Figures that several dashboards show, and that must look alike on each."""

from stream.monitor.status import STATUSES, Status
from stream.outputs.dashboards.looks import FILLED_CELL, bands, link, words
from stream.outputs.dashboards.panels import Column, Panel, table
from stream.outputs.dashboards.queries import Query, latest, select
from stream.outputs.links import dashboard_path
from stream.outputs.rules.drift import RESPONSES

WATCH = "kind, metric, field, group"
# From best to worst. Replicas are scraped at different moments, and the worse state is the one shown.
_STATE_COLOURS: dict[Status, str] = {
    "ok": "green",
    "learning": "blue",
    "catching_up": "purple",
    "stale": "orange",
    "alerting": "red",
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
OPEN_ALERTS = f"sum by (model) ({latest('alert_active', f'model, {WATCH}')})"
WINDOW_END_MS = f"{latest('window_end_timestamp_seconds')} * 1000"
_KEEP = "${datasource:queryparam}&${job:queryparam}&${__url_time_range}"


def to_dashboard(name: str, model: str) -> str:
    return f"{dashboard_path(name)}?var-model={model}&{_KEEP}"


def open_alerts_table(height: int = 7) -> Panel:
    active = latest("alert_active", f"model, {WATCH}")
    last_quiet_ms = f"max_over_time(timestamp({active} == 0)[$__range:$__interval]) * 1000"
    since = f"{last_quiet_ms} and {active} == 1 or ({active} == 1) * 0"
    advice = words({kind: (response.first_step, "text") for kind, response in RESPONSES.items()})
    return table(
        "Open alerts",
        "What has moved, when its alert was raised, and what to do first. The advice links to the runbooks.",
        {
            "model": Column(
                "Model",
                look=link("Open this model", to_dashboard("model", "${__value.text:percentencode}"))
                | {"custom.width": 140},
            ),
            "kind": Column("Kind", look=FILLED_CELL | bands("red") | {"custom.width": 110}),
            "field": Column("Field", look={"custom.width": 160}),
            "group": Column("Group", look={"custom.width": 100}),
            "metric": Column("Metric", look={"custom.width": 160}),
            "since": Column(
                "Raised",
                # A copy of the kind, for the last column to turn into advice.
                f'label_replace({since}, "advice", "$1", "kind", "(.*)")',
                words({0: ("before this range", "text")}) | {"unit": "dateTimeAsIso", "custom.width": 170},
            ),
            "advice": Column("What to do", look=advice | link("Runbooks", dashboard_path("runbooks"))),
        },
        sort_by="Raised",
        empty="No open alert is reported",
        height=height,
    )

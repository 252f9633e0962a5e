"""All models at a glance."""

from tools.dashboards.board import Board
from tools.dashboards.looks import ANY_IS_BAD, COLOURED_CELL, FILLED_CELL, PSI_BANDS
from tools.dashboards.panels import Column, stat, table, timeline
from tools.dashboards.queries import latest, per_second
from tools.dashboards.shared import (
    DIAGNOSIS,
    DIAGNOSIS_LOOK,
    OPEN_ALERTS,
    STATUS,
    STATUS_HELP,
    STATUS_LOOK,
    WINDOW_END_MS,
    link_to_model,
    open_alerts_table,
    open_changes_table,
)

_TO_MODEL = link_to_model("${__field.labels.model:percentencode}")

OVERVIEW = Board(
    "overview",
    "All models",
    "Is every model all right?",
    [
        stat(
            "Status",
            f"Click a model to open it. {STATUS_HELP}",
            STATUS,
            look=STATUS_LOOK | _TO_MODEL,
            width=24,
            height=5,
            filled=True,
            shows="value_and_name",
        ),
        open_changes_table(),
        open_alerts_table(),
        timeline("Status over time", "When each model changed state.", STATUS, STATUS_LOOK | _TO_MODEL),
        table(
            "Models",
            "Each model's newest judged window and its traffic, worst state first.",
            {
                "model": Column("Model", look=link_to_model()),
                "status": Column("Status", STATUS.expr, STATUS_LOOK | FILLED_CELL),
                "diagnosis": Column("Diagnosis", DIAGNOSIS.expr, DIAGNOSIS_LOOK | COLOURED_CELL),
                "alerts": Column("Open alerts", OPEN_ALERTS, ANY_IS_BAD | COLOURED_CELL),
                "psi": Column("Highest PSI", latest("psi"), PSI_BANDS | COLOURED_CELL | {"decimals": 3}),
                "end": Column("Newest window ended", WINDOW_END_MS, {"unit": "dateTimeFromNow"}),
                "rate": Column("Events a second", per_second("events_total"), {"unit": "short"}),
                "lag": Column("Lag", latest("consumer_lag"), {"unit": "short"}),
            },
            sort_by="Status",
            empty="No model is reporting",
            height=9,
        ),
        table(
            "References in force",
            "What each model's new windows are judged against. Only `driftgauge reference set`, or an edit "
            "of the config's `reference`, replaces it.",
            {
                "model": Column("Model"),
                "origin": Column("Reference"),
                "rows": Column("Rows", latest("reference_rows", "model, origin"), {"unit": "short"}),
                "fitted": Column(
                    "Fitted",
                    f"{latest('reference_fitted_timestamp_seconds', 'model, origin')} * 1000",
                    {"unit": "dateTimeAsIso"},
                ),
            },
            sort_by="Fitted",
            empty="No model has a reference yet",
            height=7,
        ),
    ],
)

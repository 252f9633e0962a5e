"""Models or segments side by side, and each against an earlier period of its own."""

from stream.metrics.catalogue import METRICS
from tools.dashboards.board import Board
from tools.dashboards.looks import unit_of
from tools.dashboards.panels import Panel, graph, row
from tools.dashboards.queries import EVERYONE, Query, select


def _side_by_side(metric: str, where: str = EVERYONE, title: str = "") -> Panel:
    about, series = METRICS[metric], select(metric, where)
    return graph(
        title or about.title,
        f"{about.help}. Each chosen model has a line for now, and one for the earlier period.",
        Query(f"max by (model) ({series})", "{{model}}"),
        Query(f"max by (model) ({series} offset $earlier)", "{{model}}, $earlier earlier"),
        unit=unit_of(metric),
        look={"noValue": "Not measured for these models"},
        width=8,
        height=7,
    )


COMPARE = Board(
    "compare",
    "Compare",
    "How does a challenger do against its champion, and this period against an earlier one?",
    [
        row("Inputs and outputs"),
        _side_by_side("volume"),
        _side_by_side("psi", 'field!=""', "Highest PSI of any field"),
        _side_by_side("favourable_rate"),
        row("Binary and multiclass models"),
        *map(_side_by_side, ("accuracy", "precision", "recall", "gini", "separation", "calibration_error")),
        row("Regression models"),
        *map(_side_by_side, ("mae", "rmse", "bias")),
    ],
    offsets=("1d", "1w", "4w", "13w", "52w"),
)

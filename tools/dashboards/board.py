"""A dashboard: its panels flow left to right, under the variables and links that all dashboards share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from grafana_foundation_sdk.builders import dashboard

from stream.outputs.links import dashboard_path, dashboard_uid
from stream.outputs.series import PREFIX
from tools.dashboards.panels import DATASOURCE, Panel
from tools.dashboards.queries import TARGET, WATCH, latest, of_watches, select

_TAG = "driftgauge"
_SHARED_CROSSHAIR = 1
_ON_NEW_RANGE = 2
_ALPHABETICAL = 1


class Choice(NamedTuple):
    """A label to choose by, and the series that holds its values."""

    label: str
    series: str
    where: str = ""
    many: bool = True


@dataclass(frozen=True)
class Board:
    """One question, and the panels that answer it."""

    name: str
    title: str
    question: str
    panels: Sequence[Panel]
    one_model: bool = False
    """Whether one model is chosen at a time. Its alerts are then drawn on every graph."""
    variables: Sequence[Choice] = ()
    offsets: Sequence[str] = ()
    """The choices of `$earlier`."""

    def built(self, time_range: str, boards: Sequence[Board]) -> Any:
        """The SDK's model of it, opening on the last `time_range` and linked to the other boards."""
        board = dashboard.Dashboard(f"driftgauge / {self.title}").uid(dashboard_uid(self.name))
        board.description(self.question).tags([_TAG]).readonly().tooltip(_SHARED_CROSSHAIR)
        board.refresh("30s").time(f"now-{time_range}", "now")
        board.links([self._link_to(other) for other in boards if other is not self])
        board.variables(list(self._variables())).annotations([_alert_annotations()] if self.one_model else [])
        for panel in self.panels:
            (board.with_row if isinstance(panel, dashboard.Row) else board.with_panel)(panel)
        return board.build()

    def _link_to(self, other: Board) -> Any:
        # `includeVars` would send All to a variable that takes one value, and Grafana keeps what a URL gives.
        carried = ["datasource", "job", "instance"] + ["model"] * (self.one_model or not other.one_model)
        query = "&".join(f"${{{name}:queryparam}}" for name in carried)
        link = dashboard.DashboardLink(other.title).type("link").url(f"{dashboard_path(other.name)}?{query}")
        return link.tooltip(other.question).keep_time(True).placement(None)  # else it is hidden in a menu

    def _variables(self) -> Iterator[Any]:
        yield dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
        yield _variable("job", f"{PREFIX}build_info")
        yield _variable("instance", f'{PREFIX}build_info{{job=~"$job"}}')
        yield _variable("model", f"{PREFIX}status{{{TARGET}}}", many=not self.one_model)
        for label, series, where, many in self.variables:
            yield _variable(label, select(series, where), many)
        if self.offsets:
            earlier = dashboard.CustomVariable("earlier").label("Earlier by").values(",".join(self.offsets))
            yield earlier.current({"text": self.offsets[0], "value": self.offsets[0]})


def _variable(label: str, series: str, many: bool = True) -> Any:
    variable = dashboard.QueryVariable(label).label(label.title()).datasource(DATASOURCE)
    variable.query(f"label_values({series}, {label})").refresh(_ON_NEW_RANGE).sort(_ALPHABETICAL)
    if many:
        variable.multi(True).include_all(True).all_value(".+").current({"text": "All", "value": "$__all"})
    return variable


def _alert_annotations() -> Any:
    marks = dashboard.AnnotationQuery().name("Alerts").datasource(DATASOURCE).enable(True).icon_color("red")
    alerts = of_watches(f"{latest('alert_active', WATCH)} == 1")
    marks.expr(alerts.expr).step("15s").placement(None)
    return marks.title_format("{{kind}} alert").text_format(alerts.legend).tag_keys("kind,field")

"""The kinds of panel, built with Grafana's SDK. Widths are in 24ths of the screen."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, statetimeline, timeseries
from grafana_foundation_sdk.builders import stat as stats
from grafana_foundation_sdk.builders import table as tables
from grafana_foundation_sdk.builders import text as texts
from grafana_foundation_sdk.models.dashboard import DataTransformerConfig, DynamicConfigValue

from stream.outputs.links import panel_id
from tools.dashboards.looks import PLAIN, Json
from tools.dashboards.queries import Query

type Panel = Any
"""One of the SDK's builders. They share their methods, but no base class."""
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
_ATTRIBUTES = {"noValue": "no_value", "min": "min_val", "max": "max_val"} | {
    name: name for name in ("thresholds", "mappings", "links", "decimals", "color")
}
# A rate spans four of these, and needs two samples. Unless told, Grafana assumes a scrape every 15 seconds.
_SLOWEST_SCRAPE = "1m"  # Prometheus's default
_NEWEST = common.ReduceDataOptions().calcs(["lastNotNull"]).fields("").values(False)


class Column(NamedTuple):
    """Of a table."""

    title: str
    expr: str = ""
    """Empty for a column that shows a label."""
    look: Mapping[str, Any] = {}


def row(title: str) -> Panel:
    """A heading over the panels that follow."""
    return dashboard.Row(title).id(panel_id(title))


def text(title: str, description: str, markdown: str) -> Panel:
    """A panel with no query."""
    return _filled(texts.Panel(), title, description, (12, 8), [], {}).mode("markdown").content(markdown)


def stat(
    title: str,
    description: str,
    query: Query,
    unit: str = "short",
    look: Json = PLAIN,
    width: int = 4,
    height: int = 4,
    filled: bool = False,
    shows: str = "value",
) -> Panel:
    """The present value. An instant query, so that a monitor that has died leaves no old figure showing."""
    panel = stats.Panel().unit(unit).color_scheme(_colour("thresholds")).reduce_options(_NEWEST)
    panel.color_mode("background" if filled else "value").graph_mode("none").text_mode(shows)
    return _filled(panel.justify_mode("center"), title, description, (width, height), _now(query), look)


def bars(title: str, description: str, query: Query, look: Json) -> Panel:
    """The present values, greatest first."""
    panel = bargauge.Panel().unit("none").min(0).color_scheme(_colour("thresholds")).reduce_options(_NEWEST)
    panel.orientation("horizontal").display_mode("basic").name_placement("left")
    panel.sizing("manual").min_viz_height(18).max_viz_height(32)
    # Without a display name, Grafana hides the name of a lone bar.
    panel.display_name(query.legend.replace("{{", "${__field.labels.").replace("}}", "}"))
    ranked = Query(f"sort_desc({query.expr})", query.legend)
    return _filled(panel, title, description, (8, 9), _now(ranked), look)


def graph(
    title: str,
    description: str,
    *queries: Query,
    unit: str = "none",
    look: Json | None = None,
    reach: float | None = None,
    band: bool = False,
    width: int = 12,
    height: int = 9,
) -> Panel:
    """Values over time. The axis runs from 0 to at least `reach`, so that noise looks small.

    With `band`, the space between the queries named "low" and "high" is shaded. One named "limit" is dashed.
    """
    look = look or {}
    panel = timeseries.Panel().unit(unit).color_scheme(_colour("palette-classic-by-name"))
    # A window's value holds until the next is judged.
    panel.line_interpolation("stepAfter").line_width(2).show_points("never")
    panel.thresholds_style(
        common.GraphThresholdsStyleConfig().mode("dashed" if "thresholds" in look else "off")
    )
    if reach is not None:
        panel.axis_soft_min(0).axis_soft_max(reach)
    legend = common.VizLegendOptions().show_legend(True)
    if width > 12:
        legend.display_mode("table").placement("right").calcs(["lastNotNull"]).sort_by("Last *").sort_desc(
            True
        )
    panel.legend(legend).tooltip(common.VizTooltipOptions().mode("multi").sort("desc"))
    if band:
        edge = {"custom.lineWidth": 0, "color": {"mode": "fixed", "fixedColor": "blue"}}
        _override(panel, "low", edge)
        _override(panel, "high", edge | {"custom.fillBelowTo": "low", "custom.fillOpacity": 20})
    if any(query.legend == "limit" for query in queries):
        dashes = {"custom.lineStyle": {"fill": "dash", "dash": [10, 10]}}
        _override(panel, "limit", dashes | {"color": {"mode": "fixed", "fixedColor": "red"}})
    return _filled(
        panel, title, description, (width, height), [_target(query).range() for query in queries], look
    )


def timeline(
    title: str, description: str, query: Query, look: Json, width: int = 24, height: int = 7
) -> Panel:
    """A coloured strip for each series."""
    # Coloured by thresholds, a timeline would show their ranges in place of the mapped words.
    panel = statetimeline.Panel().unit("none").color_scheme(_colour("fixed").fixed_color("text"))
    panel.merge_values(True).row_height(0.8).fill_opacity(80).line_width(0)
    panel.legend(common.VizLegendOptions().show_legend(False)).tooltip(
        common.VizTooltipOptions().sort("none")
    )
    return _filled(panel, title, description, (width, height), [_target(query).range()], look)


def table(
    title: str,
    description: str,
    columns: Mapping[str, Column],
    sort_by: str,
    empty: str,
    width: int = 24,
    height: int = 7,
) -> Panel:
    """A label's column is keyed by that label. The other columns' queries must all give the same labels."""
    queried = {
        key: _target(Query(column.expr)).instant().format("table")
        for key, column in columns.items()
        if column.expr
    }
    values = {key: f"Value #{_ref(at)}" if len(queried) > 1 else "Value" for at, key in enumerate(queried)}
    fields = {key: values.get(key, key) for key in columns}
    organize = {
        "excludeByName": {"Time": True},
        "indexByName": {field: index for index, field in enumerate(fields.values())},
        "renameByName": {fields[key]: column.title for key, column in columns.items()},
    }
    panel = tables.Panel().unit("none").no_value(empty).cell_height("sm")
    panel.sort_by([common.TableSortByFieldState().display_name(sort_by).desc(True)])
    panel.transformations(
        [DataTransformerConfig("merge", options={}), DataTransformerConfig("organize", options=organize)]
    )
    for column in columns.values():  # the panel's own noValue is for an empty table, not for an empty cell
        _override(panel, column.title, {"noValue": "-", **column.look})
    return _filled(panel, title, description, (width, height), list(queried.values()), PLAIN)


def repeated(variable: str, panel: Panel) -> Panel:
    """One copy for each value of the variable. It takes whole lines, so put it last in its row."""
    return panel.repeat(variable).repeat_direction("h").max_per_row(24 // panel.build().grid_pos.w).span(24)


def _filled(
    panel: Panel, title: str, description: str, size: tuple[int, int], targets: Sequence[Any], look: Json
) -> Panel:
    """The SDK sets no id or refId. A look is JSON, since the same ones serve as a table's overrides."""
    width, height = size
    panel.id(panel_id(title)).title(title).description(description).span(width).height(height).datasource(
        DATASOURCE
    )
    panel.targets([target.ref_id(_ref(at)) for at, target in enumerate(targets)])
    for key, value in look.items():
        setattr(panel.build().field_config.defaults, _ATTRIBUTES[key], value)
    return panel


def _ref(at: int) -> str:
    return chr(ord("A") + at)


def _target(query: Query) -> Any:
    target = prometheus.Dataquery().datasource(DATASOURCE).expr(query.expr)
    if "$__rate_interval" in query.expr:
        target.interval(_SLOWEST_SCRAPE)
    return target.legend_format(query.legend or "__auto")


def _now(query: Query) -> list[Any]:
    return [_target(query).instant()]


def _colour(mode: str) -> Any:
    return dashboard.FieldColor().mode(mode)


def _override(panel: Panel, field: str, look: Mapping[str, Any]) -> None:
    panel.override_by_name(field, [DynamicConfigValue(key, value) for key, value in look.items()])

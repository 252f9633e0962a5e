"""The kinds of panel. Widths are in 24ths of the screen; `look` adds to a panel's field config."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from stream.outputs.dashboards.looks import PLAIN, Json
from stream.outputs.dashboards.queries import Query
from stream.outputs.links import panel_id

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
_NEWEST = {"calcs": ["lastNotNull"], "fields": "", "values": False}


class Panel(NamedTuple):
    width: int
    height: int
    json: Json


class Column(NamedTuple):
    title: str
    expr: str = ""
    """Empty for a column that shows a label."""
    look: Mapping[str, Any] = {}


def row(title: str) -> Panel:
    return Panel(
        24, 1, {"type": "row", "id": panel_id(title), "title": title, "collapsed": False, "panels": []}
    )


def text(title: str, description: str, markdown: str, width: int = 12, height: int = 8) -> Panel:
    options = {"mode": "markdown", "content": markdown}
    return Panel(width, height, _panel("text", title, description, [], {}, options))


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
    options = {
        "reduceOptions": _NEWEST,
        "colorMode": "background" if filled else "value",
        "graphMode": "none",
        "textMode": shows,
        "justifyMode": "center",
    }
    defaults = {"unit": unit, "color": {"mode": "thresholds"}, **look}
    return Panel(
        width, height, _panel("stat", title, description, _targets([query], True), defaults, options)
    )


def bars(title: str, description: str, query: Query, look: Json, unit: str = "none", width: int = 8) -> Panel:
    """The present values, greatest first."""
    options = {
        "reduceOptions": _NEWEST,
        "orientation": "horizontal",
        "displayMode": "basic",
        "namePlacement": "left",
        "sizing": "manual",
        "minVizHeight": 18,
        "maxVizHeight": 32,
    }
    # Without a display name, Grafana hides the name of a lone bar.
    name = query.legend.replace("{{", "${__field.labels.").replace("}}", "}")
    defaults = {"unit": unit, "min": 0, "color": {"mode": "thresholds"}, "displayName": name}
    targets = _targets([Query(f"sort_desc({query.expr})", query.legend)], True)
    return Panel(width, 9, _panel("bargauge", title, description, targets, defaults | look, options))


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
    custom: Json = {
        "lineInterpolation": "stepAfter",  # a window's value holds until the next is judged
        "lineWidth": 2,
        "showPoints": "never",
        "thresholdsStyle": {"mode": "dashed" if "thresholds" in look else "off"},
    }
    if reach is not None:
        custom |= {"axisSoftMin": 0, "axisSoftMax": reach}
    legend: Json = {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []}
    if width > 12:
        legend |= {"displayMode": "table", "placement": "right", "calcs": ["lastNotNull"]}
        legend |= {"sortBy": "Last *", "sortDesc": True}
    options = {"legend": legend, "tooltip": {"mode": "multi", "sort": "desc"}}
    defaults = {"unit": unit, "color": {"mode": "palette-classic-by-name"}, "custom": custom, **look}
    json = _panel("timeseries", title, description, _targets(list(queries), False), defaults, options)
    if band:
        edge = {"custom.lineWidth": 0, "color": {"mode": "fixed", "fixedColor": "blue"}}
        shade = {"custom.fillBelowTo": "low", "custom.fillOpacity": 20}
        json["fieldConfig"]["overrides"] = [_override("low", edge), _override("high", edge | shade)]
    if any(query.legend == "limit" for query in queries):
        dashes = {"custom.lineStyle": {"fill": "dash", "dash": [10, 10]}}
        red = {"color": {"mode": "fixed", "fixedColor": "red"}}
        json["fieldConfig"]["overrides"].append(_override("limit", dashes | red))
    return Panel(width, height, json)


def timeline(
    title: str, description: str, query: Query, look: Json, width: int = 24, height: int = 7
) -> Panel:
    """A coloured strip for each series."""
    options = {
        "mergeValues": True,
        "showValue": "auto",
        "rowHeight": 0.8,
        "legend": {"showLegend": False},
        "tooltip": {"mode": "single", "sort": "none"},
    }
    # Coloured by thresholds, a timeline would show their ranges in place of the mapped words.
    colour = {"mode": "fixed", "fixedColor": "text"}
    defaults = {"unit": "none", "color": colour, "custom": {"fillOpacity": 80, "lineWidth": 0}, **look}
    targets = _targets([query], False)
    return Panel(width, height, _panel("state-timeline", title, description, targets, defaults, options))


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
    queried = {key: column for key, column in columns.items() if column.expr}
    targets = [
        target | {"format": "table"}
        for target in _targets([Query(column.expr) for column in queried.values()], True)
    ]
    values = [f"Value #{target['refId']}" for target in targets] if len(targets) > 1 else ["Value"]
    fields = {key: key for key in columns} | dict(zip(queried, values, strict=True))
    options = {"showHeader": True, "cellHeight": "sm", "sortBy": [{"displayName": sort_by, "desc": True}]}
    json = _panel("table", title, description, targets, {"unit": "none", "noValue": empty, **PLAIN}, options)
    organize = {
        "excludeByName": {"Time": True},
        "indexByName": {field: index for index, field in enumerate(fields.values())},
        "renameByName": {fields[key]: column.title for key, column in columns.items()},
    }
    json["transformations"] = [{"id": "merge", "options": {}}, {"id": "organize", "options": organize}]
    # The panel's noValue is for an empty table, and would else fill every empty cell too.
    json["fieldConfig"]["overrides"] = [
        _override(column.title, {"noValue": "-", **column.look}) for column in columns.values()
    ]
    return Panel(width, height, json)


def repeated(variable: str, panel: Panel) -> Panel:
    """One copy for each value of the variable. It takes whole lines, so put it last in its row."""
    repeat = {"repeat": variable, "repeatDirection": "h", "maxPerRow": 24 // panel.width}
    return Panel(24, panel.height, panel.json | repeat)


def _panel(
    kind: str, title: str, description: str, targets: list[Json], defaults: Json, options: Json
) -> Json:
    return {
        "type": kind,
        "id": panel_id(title),
        "title": title,
        "description": description,
        "datasource": DATASOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": defaults, "overrides": []},
        "options": options,
    }


def _targets(queries: list[Query], instant: bool) -> list[Json]:
    return [
        {
            "refId": chr(ord("A") + index),
            "datasource": DATASOURCE,
            "expr": query.expr,
            "legendFormat": query.legend or "__auto",
            "instant": instant,
            "range": not instant,
        }
        for index, query in enumerate(queries)
    ]


def _override(field: str, look: Mapping[str, Any]) -> Json:
    properties = [{"id": key, "value": value} for key, value in look.items()]
    return {"matcher": {"id": "byName", "options": field}, "properties": properties}

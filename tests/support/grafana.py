"""The shipped dashboards, and the little of Grafana that it takes to run their queries."""

import json
import re
from typing import NamedTuple

from tests.support.processes import ROOT

DASHBOARDS = {
    path.stem: json.loads(path.read_text()) for path in sorted((ROOT / "grafana/dashboards").glob("*.json"))
}


class Query(NamedTuple):
    where: str
    expr: str
    is_instant: bool
    labels: set[str]
    """Those that its legend names."""


def panels(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]


def queries(dashboard):
    for panel in panels(dashboard):
        for target in panel["targets"]:
            where = f"{dashboard['uid']}: {panel['title']}: {target['refId']}"
            labels = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
            yield Query(where, target["expr"], target["instant"], labels)
    for annotation in dashboard["annotations"]["list"]:
        yield Query(f"{dashboard['uid']}: {annotation['name']}", annotation["expr"], False, set())


def expand(expr, variables):
    return re.sub(r"\$([a-z_]+)", lambda match: variables[match[1]], expr)


def opening_choices(dashboard, label_values):
    """What each variable holds when the dashboard opens: everything, or else the first value on offer."""
    chosen = {"__range": "10m", "__interval": "1s", "__rate_interval": "5m", "earlier": "1s"}
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            values = label_values(expand(series, chosen), label)
            assert values, f"{dashboard['uid']}: ${variable['name']} has nothing to choose from"
            chosen[variable["name"]] = variable.get("allValue", values[0])
    return chosen

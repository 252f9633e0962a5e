"""A dashboard: its panels flow left to right, under the variables and links that all dashboards share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stream.outputs.dashboards.looks import Json
from stream.outputs.dashboards.panels import DATASOURCE, Panel
from stream.outputs.dashboards.queries import TARGET, latest, select
from stream.outputs.links import dashboard_uid
from stream.outputs.series import PREFIX

_TAG = "driftgauge"


class Choice(NamedTuple):
    """A label to choose by, and the series that holds its values."""

    label: str
    series: str
    where: str = ""
    many: bool = True


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    question: str
    panels: Sequence[Panel]
    one_model: bool = False
    """Whether one model is chosen at a time. Its alerts are then drawn on every graph."""
    variables: Sequence[Choice] = ()

    def json(self, time_range: str) -> Json:
        return {
            "uid": dashboard_uid(self.name),
            "title": f"driftgauge / {self.title}",
            "description": self.question,
            "tags": [_TAG],
            "editable": False,
            "schemaVersion": 41,
            "graphTooltip": 1,
            "refresh": "30s",
            "time": {"from": f"now-{time_range}", "to": "now"},
            "links": [{"type": "dashboards", "title": "driftgauge", "tags": [_TAG], "keepTime": True}],
            "templating": {"list": list(self._variables())},
            "annotations": {"list": [_alert_annotations()] if self.one_model else []},
            "panels": list(self._laid_out()),
        }

    def _variables(self) -> Iterator[Json]:
        yield {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"}
        yield _variable("job", f"{PREFIX}build_info")
        yield _variable("instance", f'{PREFIX}build_info{{job=~"$job"}}')
        yield _variable("model", f"{PREFIX}status{{{TARGET}}}", many=not self.one_model)
        for label, series, where, many in self.variables:
            yield _variable(label, select(series, where), many)

    def _laid_out(self) -> Iterator[Json]:
        x = y = bottom = 0
        for width, height, json in self.panels:
            if x + width > 24:
                x, y = 0, bottom
            yield json | {"gridPos": {"x": x, "y": y, "w": width, "h": height}}
            x, bottom = x + width, max(bottom, y + height)


def _variable(label: str, series: str, many: bool = True) -> Json:
    variable = {
        "name": label,
        "label": label.title(),
        "type": "query",
        "datasource": DATASOURCE,
        "query": f"label_values({series}, {label})",
        "refresh": 2,  # whenever the time range changes
        "sort": 1,
        "multi": many,
        "includeAll": many,
    }
    everything = {"allValue": ".+", "current": {"text": "All", "value": "$__all"}}
    return variable | everything if many else variable


def _alert_annotations() -> Json:
    return {
        "name": "Alerts",
        "datasource": DATASOURCE,
        "enable": True,
        "iconColor": "red",
        "expr": f"{latest('alert_active', 'kind, metric, field, group')} == 1",
        "titleFormat": "{{kind}} alert",
        "textFormat": "{{metric}} {{field}} {{group}}",
        "tagKeys": "kind,field",
        "step": "15s",
    }

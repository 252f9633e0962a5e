"""Past windows as OpenMetrics, dated at their ends, for `promtool tsdb create-blocks-from openmetrics`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from prometheus_client import CollectorRegistry, Metric
from prometheus_client.openmetrics.exposition import generate_latest
from prometheus_client.registry import Collector

from detectors.arrays import Floats
from stream.alerts.findings import Findings, JudgedWindows
from stream.errors import writing
from stream.metrics.catalogue import decision_figures, label_figures
from stream.outputs.collector import series_of
from stream.outputs.rules.rule import DEFAULT_JOB
from stream.outputs.series import PREFIX, SERIES
from stream.plan.layout import EVENTS

_TARGET = {"job": DEFAULT_JOB, "instance": "history"}  # the dashboards ask for both


class _History(Collector):
    def __init__(self, models: Mapping[str, Findings]) -> None:
        self._models = models

    def collect(self) -> Iterable[Metric]:
        """A series' samples must stand together, oldest first, though they span several plans."""
        series: dict[tuple[str, tuple[tuple[str, str], ...]], list[tuple[float, float]]] = {}
        for model, found in self._models.items():
            for judged in found.by_plan:
                ends_s = np.array(judged.windows)[:, 1] / 1000
                for name, labels, values in _series(judged):
                    known = np.isfinite(values)
                    key = name, tuple({**_TARGET, "model": model, **labels}.items())
                    series.setdefault(key, []).extend(
                        zip(values[known].tolist(), ends_s[known].tolist(), strict=True)
                    )
        families: dict[str, Metric] = {}
        for (name, pairs), samples in series.items():
            family = families.setdefault(name, Metric(PREFIX + name, SERIES[name].help, "gauge"))
            labels = dict(pairs)
            for value, end_s in samples:
                family.add_sample(PREFIX + name, labels, value, end_s)
        return families.values()


def write_openmetrics(models: Mapping[str, Findings], path: Path) -> None:
    """The figures that the service would have exported, with those from labels once they are mature."""
    registry = CollectorRegistry()
    registry.register(_History(models))
    with writing(path):
        path.write_bytes(generate_latest(registry))  # type: ignore[no-untyped-call]


def _series(judged: JudgedWindows) -> Iterator[tuple[str, dict[str, str], Floats]]:
    plan, is_mature = judged.alert_set.plan, [verdict is not None for verdict in judged.label_verdicts]
    yield "window_events", {}, judged.summaries[:, EVENTS]
    yield from series_of(decision_figures(plan, judged.summaries, is_public=True))
    for name, labels, values in series_of(label_figures(plan, judged.summaries, is_public=True)):
        yield name, labels, np.where(is_mature, values, np.nan)

"""The config's `limits`. A window is past one or it is not: there is no sum, and no budget."""

from collections.abc import Iterable, Sequence

import numpy as np

from detectors.arrays import Floats, Mask
from stream.alerts.incidents import Incident, IncidentLog
from stream.config.model import ModelConfig
from stream.metrics.catalogue import METRICS
from stream.metrics.declaration import Figure
from stream.metrics.keys import Key
from stream.metrics.rates import FEWEST_EVENTS
from stream.plan.tumbling import Window


def limit_keys(config: ModelConfig, figures: Iterable[Figure]) -> list[Key]:
    """An alert for each of those figures that has a limit."""
    return [figure.key._replace(is_limit=True) for figure in figures if figure.key.metric in config.limits]


def measurable(figure: Figure) -> Floats:
    """Its values, with NaN where there are too few events to hold it to a limit."""
    is_few = (figure.events < FEWEST_EVENTS) & (not METRICS[figure.key.metric].is_of_counts)
    return np.where(is_few, np.nan, figure.value)


class PolicyCheck:
    """Of the figures of some windows. A window in which a figure has no value leaves its alert as it was."""

    def __init__(self, config: ModelConfig, figures: Sequence[Figure]) -> None:
        self._limits, self._keys = config.limits, limit_keys(config, figures)
        self._values = [measurable(figure) for figure in figures if figure.key.metric in config.limits]

    def judge(self, at: int, window: Window, incidents: IncidentLog) -> tuple[Mask, Floats]:
        """Whether each limit is breached after the window in that position. There are no ratios."""
        for key, values in zip(self._keys, self._values, strict=True):
            limit, value = self._limits[key.metric], float(values[at])
            if np.isnan(value):
                continue
            allowed = float(np.clip(value, limit.min, limit.max))
            if value == allowed:
                incidents.clear(key, window.end_ms)
            elif key not in incidents.open:
                direction, figures = "up" if value > allowed else "down", {"now": value, "limit": allowed}
                incidents.add(Incident(key, "limit", direction, figures, *window, is_provisional=False))
        return np.array([key in incidents.open for key in self._keys], bool), np.full(len(self._keys), np.nan)

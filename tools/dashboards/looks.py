"""Colours and words for values. Each function gives part of a Grafana field config."""

from collections.abc import Mapping
from typing import Any

from detectors.psi import MAJOR_PSI, MODERATE_PSI
from stream.metrics.catalogue import METRICS

Json = dict[str, Any]


def bands(base: str, *steps: tuple[float, str]) -> Json:
    """The base colour, then each colour from its value upwards."""
    listed = [{"value": value, "color": colour} for value, colour in ((None, base), *steps)]
    return {"thresholds": {"mode": "absolute", "steps": listed}}


def words(named: Mapping[Any, tuple[str, str]]) -> Json:
    """A text and a colour in place of each value."""
    options = {
        str(value): {"text": text, "color": colour, "index": index}
        for index, (value, (text, colour)) in enumerate(named.items())
    }
    return {"mappings": [{"type": "value", "options": options}]}


def link(title: str, url: str) -> Json:
    return {"links": [{"title": title, "url": url}]}


def unit_of(metric: str) -> str:
    return "percentunit" if METRICS[metric].unit == "share" else "none"


PLAIN = bands("text")
# Red is kept for alerts: a high PSI alone raises none.
PSI_BANDS = bands("green", (MODERATE_PSI, "yellow"), (MAJOR_PSI, "orange"))
ANY_IS_BAD = bands("green", (1, "red"))
FILLED_CELL = {"custom.cellOptions": {"type": "color-background", "mode": "basic"}}
COLOURED_CELL = {"custom.cellOptions": {"type": "color-text"}}

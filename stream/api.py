"""The Python interface."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from stream.clock import wall_clock_ms
from stream.config.load import load_config
from stream.offline import replay as engine
from stream.offline.compare import compare as compare_rows
from stream.onboarding.comparable import comparable
from stream.onboarding.init import from_rows
from stream.outputs.comparison import Comparison
from stream.outputs.report import Report
from stream.sources.files import as_rows

__all__ = ["Comparison", "Report", "compare", "init", "replay"]


def replay(
    frame: Any,
    config: str | os.PathLike[str] | Mapping[str, Any],
    *,
    reference: Any = None,
    labels: Any = None,
    model: str | None = None,
) -> Report:
    """Judges the frame's rows as the service would have. Any table may be of pandas, Arrow or Polars.

    `config` is the path of a driftgauge.yaml, or the same as a dict. `reference` stands in for the
    reference that it names, `labels` holds labels that came later, and `model` picks one of its models.
    """
    loaded, events = load_config(config), as_rows(frame)
    normal = None if reference is None else as_rows(reference)
    later = [] if labels is None else [as_rows(labels)]
    inputs = [source for source in (events, normal, *later, *loaded.files) if isinstance(source, Path)]
    return Report(engine.replay([events], loaded.select(model), normal, later), inputs)


def compare(reference: Any, current: Any) -> Comparison:
    """How two tables, of pandas, Arrow or Polars, differ by more than chance. It needs no config."""
    tables = as_rows(reference), as_rows(current)
    return compare_rows(*tables, comparable(*tables))


def init(frame: Any) -> dict[str, Any]:
    """The config that `driftgauge init` would write for that table or file, ready for `replay`."""
    return dict(yaml.safe_load(from_rows(as_rows(frame), Path(), wall_clock_ms).text))

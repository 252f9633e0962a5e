"""The Python interface."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stream.config.load import load_config
from stream.engine import replay as engine
from stream.engine.compare import compare as compare_rows
from stream.outputs.comparison import Comparison
from stream.outputs.report import Report

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Comparison", "Report", "compare", "replay"]


def replay(
    frame: "pd.DataFrame",
    config: str | os.PathLike[str] | Mapping[str, Any],
    *,
    reference: "pd.DataFrame | None" = None,
    labels: "pd.DataFrame | None" = None,
    model: str | None = None,
) -> Report:
    """Judges the frame's rows as the service would have.

    `config` is the path of a driftgauge.yaml, or the same as a dict. `reference` stands in for the
    reference that it names, `labels` holds labels that came later, and `model` picks one of its models.
    """
    return Report(
        engine.replay(
            [frame], load_config(config).select(model), reference, [] if labels is None else [labels]
        )
    )


def compare(reference: "pd.DataFrame", current: "pd.DataFrame") -> Comparison:
    """Which of the columns that both frames have differ by more than chance. It needs no config."""
    return compare_rows(reference, current)

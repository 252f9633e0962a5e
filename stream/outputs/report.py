"""What `replay` and `history` found, as tables, files or text."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stream.monitor.results import Findings, incidents_table, results_table
from stream.outputs.tables import WRITERS, write_table
from stream.outputs.text import losses, summary

if TYPE_CHECKING:
    import pandas as pd

ENDINGS = tuple(WRITERS)


class Report:
    def __init__(self, models: Mapping[str, Findings]) -> None:
        self._models = models

    @cached_property
    def results(self) -> "pd.DataFrame":
        """One row for each window and metric."""
        frame: pd.DataFrame = results_table(self._models).to_pandas()
        return frame

    @cached_property
    def incidents(self) -> "pd.DataFrame":
        """One row for each alert."""
        frame: pd.DataFrame = incidents_table(
            {name: m.incidents for name, m in self._models.items()}
        ).to_pandas()
        return frame

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the results as .csv, .jsonl or .parquet."""
        write_table(results_table(self._models), Path(path))

    def caveats(self) -> list[str]:
        """A line for each kind of record that the figures leave out."""
        return [f"{name}: {line}" for name, found in self._models.items() for line in losses(found.tally)]

    def __repr__(self) -> str:
        return "\n\n".join(summary(name, found) for name, found in self._models.items())

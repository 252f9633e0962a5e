"""What `replay` and `history` found, as tables, files, a page or text."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from stream.alerts.diagnosis import Diagnosis, diagnosis_of
from stream.alerts.findings import Findings
from stream.config.values import WindowSize
from stream.errors import ConfigError, writing
from stream.outputs.page.document import notebook_view, report_page
from stream.outputs.results import changes_table, incidents_table, results_table
from stream.outputs.tables import WRITERS, check_output, write_table
from stream.outputs.text import losses, summary

if TYPE_CHECKING:
    import pandas as pd

ENDINGS = (".html", ".om", *WRITERS)


class Report:
    """The findings of one or more models. Printed, it is a summary; in a notebook, it is the page."""

    def __init__(self, models: Mapping[str, Findings], inputs: Sequence[Path] = ()) -> None:
        """`inputs` are the files that it was made from, which `save` will not replace."""
        self._models, self._inputs = models, inputs

    @cached_property
    def results(self) -> pd.DataFrame:
        """One row for each window and metric."""
        frame: pd.DataFrame = self._results().to_pandas()
        return frame

    @cached_property
    def incidents(self) -> pd.DataFrame:
        """One row for each alert."""
        incidents = {name: found.incidents for name, found in self._models.items()}
        frame: pd.DataFrame = incidents_table(incidents).to_pandas()
        return frame

    @cached_property
    def changes(self) -> pd.DataFrame:
        """One row for each thing that happened, each model's most pressing first."""
        frame: pd.DataFrame = changes_table(
            {name: found.changes for name, found in self._models.items()}
        ).to_pandas()
        return frame

    @property
    def diagnosis(self) -> dict[str, Diagnosis]:
        """For each model, which kind of drift stands at the end, the evidence, and the next step."""
        return {name: diagnosis_of(found) for name, found in self._models.items() if found.by_plan}

    def pooled(self, window: str | None) -> Report:
        """With windows added up into longer ones, such as "3mo" or "all". Plans are never mixed."""
        if window is None:
            return self
        try:
            size = None if window == "all" else WindowSize.parse(window)
        except ValueError as error:
            raise ConfigError(f"--window: {error}, or all.") from None
        models = {}
        for name, found in self._models.items():
            for judged in found.by_plan:
                stored = judged.alert_set.plan.config
                if size and (size.unit == "rows" or size.nominal_ms < stored.window_size.nominal_ms):
                    raise ConfigError(
                        f"--window: this must be a time of at least {name}'s own window, {stored.window}."
                    )
            models[name] = found.pooled(size)
        return Report(models, self._inputs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a self-contained .html page, or the results as .csv, .jsonl, .parquet or .om."""
        path = Path(path)
        check_output(path, ENDINGS, self._inputs)
        if path.suffix.lower() == ".om":
            from stream.outputs.openmetrics import write_openmetrics  # prometheus-client is slow to load

            write_openmetrics(self._models, path)
            return
        if path.suffix.lower() != ".html":
            write_table(self._results(), path)
            return
        page = self._page()
        with writing(path):
            path.write_bytes(page.encode())

    def caveats(self) -> list[str]:
        """A line for each kind of record that the figures leave out."""
        return [f"{name}: {line}" for name, found in self._models.items() for line in losses(found.tally)]

    def _results(self) -> pa.Table:
        return results_table(self._models)

    def _page(self) -> str:
        return report_page(self._models)

    def _repr_html_(self) -> str:
        return notebook_view(self._page())

    def __repr__(self) -> str:
        return "\n\n".join(summary(name, found) for name, found in self._models.items())

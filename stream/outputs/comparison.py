"""What `compare` found. It is a report of one window, with its own tests and words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from stream.alerts.findings import Findings
from stream.alerts.two_sample import ALPHA, Outcome
from stream.metrics.catalogue import METRICS
from stream.metrics.families.fields import psi_of
from stream.outputs.report import Report
from stream.outputs.text import losses
from stream.plan.layout import EVENTS
from stream.wording import category, counted, percent

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 25


class Comparison(Report):
    """How one table differs from a reference table, field by field."""

    def __init__(
        self,
        name: str,
        found: Findings,
        tests: Sequence[Outcome],
        left_out: Mapping[str, str],
        inputs: Sequence[Path],
    ) -> None:
        by_reason: dict[str, list[str]] = {}
        for path, reason in left_out.items():
            by_reason.setdefault(reason, []).append(category(path))
        notes = [f"Not compared ({reason}): {', '.join(paths)}." for reason, paths in by_reason.items()]
        self._name, self._found, self._tests = name, replace(found, notes=notes), tests
        self._one_sided = [incident for incident in found.incidents if incident.key.metric not in METRICS]
        super().__init__({name: self._found}, inputs)

    @property
    def differs(self) -> bool:
        """Whether any field differs by more than chance, or only one table has some column."""
        return bool(self._found.incidents)

    @cached_property
    def tests(self) -> "pd.DataFrame":
        """One row for each test, with its p-value before and after the correction."""
        rows = [
            {
                "field": test.key.field,
                "of": "values" if test.key.metric == "psi" else "missing",
                "test": test.test,
                "p_value": test.p_value,
                "corrected": test.corrected,
                "differs": test.differs,
            }
            for test in self._tests
        ]
        rows += [
            {"field": incident.key.field, "of": "column", "test": "presence", "differs": True}
            for incident in self._one_sided
        ]
        frame: pd.DataFrame = pa.Table.from_pylist(rows).to_pandas()
        return frame

    @property
    def verdict(self) -> str:
        """One sentence on how many fields differ."""
        (judged,) = self._found.by_plan
        plan, changed = judged.alert_set.plan, {test.key.field for test in self._tests if test.differs}
        fields = counted(len(plan.fields), "field")
        rows = f"{int(judged.summaries[0, EVENTS]):,} rows against {int(plan.reference[EVENTS]):,}"
        columns = f" Only one table has {counted(len(self._one_sided), 'column')}." if self._one_sided else ""
        if not changed:
            return f"No difference beyond chance in {fields} ({rows}).{columns}"
        return f"{len(changed)} of {fields} differ{'s' * (len(changed) == 1)} ({rows}).{columns}"

    def caveats(self) -> list[str]:
        return [*losses(self._found.tally), *self._found.notes]

    def _results(self) -> pa.Table:
        table = super()._results()
        shared = table.select(["model", "segment", "start", "end", "events"])[:1].to_pylist()[0]
        rows = [
            {
                **shared,
                **incident.key._asdict(),
                "count": shared["events"],
                "value": 1,
                "alert": incident.kind,
            }
            for incident in self._one_sided
        ]
        return pa.concat_tables([table, pa.Table.from_pylist(rows, table.schema)])

    def __repr__(self) -> str:
        method = (
            f"{counted(len(self._tests), 'test')}, corrected for their number: tables that differ only by "
            f"chance get a finding at most {percent(ALPHA)} of the time."
        )
        return "\n".join([f"{self._name}: {self.verdict}", *self._differences(), "", method, *self.caveats()])

    def _differences(self) -> Iterator[str]:
        (judged,) = self._found.by_plan
        incidents = [incident for incident in self._found.incidents if incident not in self._one_sided]
        plan, corrected = judged.alert_set.plan, {test.key: test.corrected for test in self._tests}
        if incidents:
            yield f"\n  {'PSI':>6}  {'p':>7}  what differs most"
        for incident in incidents[:_MOST_LISTED]:
            (psi,) = psi_of(plan, plan.by_name[incident.key.field], judged.summaries)
            p_value = corrected[incident.key]
            yield f"  {psi:6.3f}  {'<0.0001' if p_value < 1e-4 else f'{p_value:.4f}':>7}  {incident.what}"
        if len(incidents) > _MOST_LISTED:
            yield f"  ... and {len(incidents) - _MOST_LISTED:,} more."
        yield from (f"  {incident.what}" for incident in self._one_sided[:_MOST_LISTED])

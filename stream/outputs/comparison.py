"""What `compare` found. It is a report of one window, with its own tests and words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.two_sample import ALPHA, Outcome
from stream.metrics.catalogue import METRICS, performance_figures
from stream.metrics.families.fields import psi_of
from stream.outputs.page.detail import detail_of, of_outcomes, periods_in
from stream.outputs.page.document import saved_page
from stream.outputs.page.outline import PAGE_CELLS
from stream.outputs.page.verdicts import Words, verdict
from stream.outputs.report import Report
from stream.outputs.results import results_table
from stream.outputs.text import losses
from stream.plan.layout import EVENTS
from stream.wording import category, counted, number, percent

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 25
_TESTED = {"psi": "values", "missing_rate": "missing", "joint_drift": "pairs"}


class _Difference(NamedTuple):
    field: str
    psi: str
    p: str
    what: str


class Comparison(Report):
    """How one table differs from a reference table, field by field."""

    def __init__(
        self,
        name: str,
        found: Findings,
        tests: Sequence[Outcome],
        left_out: Mapping[str, str],
        inputs: Sequence[Path],
        outcomes: JudgedWindows | None,
    ) -> None:
        """`outcomes` is the same window, under a plan that has the label and the groups."""
        by_reason: dict[str, list[str]] = {}
        for path, reason in left_out.items():
            by_reason.setdefault(reason, []).append(category(path))
        notes = [f"Not compared ({reason}): {', '.join(paths)}." for reason, paths in by_reason.items()]
        if outcomes and (favourable := outcomes.alert_set.plan.config.favourable):
            notes.append(
                f"For fairness, the decision {category(favourable[0])} is taken to be the favourable one."
            )
        self._outcomes = outcomes
        self._name, self._found, self._tests = name, replace(found, notes=notes), tests
        self._one_sided = [incident for incident in found.incidents if incident.key.metric not in METRICS]
        super().__init__({name: self._found}, inputs)

    @property
    def differs(self) -> bool:
        """Whether any field differs by more than chance, or only one table has some column."""
        return bool(self._found.incidents)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """One row for each test, with its p-value before and after the correction."""
        rows = [
            {
                "field": test.key.field,
                "of": _TESTED[test.key.metric],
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
        columns = (
            f" One table or the other has {counted(len(self._one_sided), 'column')} of its own."
            if self._one_sided
            else ""
        )
        if "" in changed:
            changed.remove("")
            if not changed:
                return f"Each of {fields} is alike, but they go together differently ({rows}).{columns}"
            columns += " Some others go together differently."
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
        if self._outcomes:
            more = results_table({self._name: Findings([self._outcomes], [], self._found.tally)}).to_pylist()
            rows += [row for row in more if row["group"] or _is_measured(row["metric"])]
        return pa.concat_tables([table, pa.Table.from_pylist(rows, table.schema)])

    def _page(self) -> str:
        (judged,), differences = self._found.by_plan, self._differences()
        detail = detail_of(replace(self._found, incidents=[]))
        (drawn,), plan = detail["plans"], judged.alert_set.plan
        if self._outcomes:
            drawn |= of_outcomes(periods_in(self._outcomes, [], PAGE_CELLS))
            drawn["performance"] = [own for own in drawn["performance"] if _is_measured(own["metric"])]
        for period in drawn["periods"]:
            period["name"] = "the first table" if period["kind"] == "reference" else "the second table"
        facts = [
            ("First table", f"{counted(int(plan.reference[EVENTS]), 'row')} of {plan.origin}"),
            drawn["facts"][-1],
        ]
        drawn |= {"blindSpots": [], "watches": [], "facts": facts, "config": ""}
        order = {own.field: at for at, own in reversed(list(enumerate(differences)))}
        drawn["fields"].sort(key=lambda own: order.get(own["name"], len(differences)))
        detail["differences"] = [own._asdict() for own in differences]
        step = "The largest differences come first. Choose one to see its distribution." * bool(differences)
        words = Words(self.verdict, self._method, step)
        about = verdict(
            self._name, "differs" if self.differs else "alike", words, self._found.tally, self._found.notes
        )
        return saved_page([about | {"detail": detail}])

    @property
    def _method(self) -> str:
        return (
            f"{counted(len(self._tests), 'test')}, corrected for their number: tables that differ only by "
            f"chance get a finding at most {percent(ALPHA)} of the time."
        )

    def __repr__(self) -> str:
        lines, differences = [f"{self._name}: {self.verdict}"], self._differences()
        lines += [f"\n  {'PSI':>6}  {'p':>7}  what differs most"] * bool(differences)
        lines += [f"  {own.psi:>6}  {own.p:>7}  {own.what}" for own in differences[:_MOST_LISTED]]
        lines += [f"  ... and {len(differences) - _MOST_LISTED:,} more."] * (len(differences) > _MOST_LISTED)
        return "\n".join([*lines, *self._performance(), "", self._method, *self.caveats()])

    def _differences(self) -> list[_Difference]:
        (judged,), corrected = self._found.by_plan, {test.key: test.corrected for test in self._tests}
        plan, found = judged.alert_set.plan, []
        for incident in sorted(self._found.incidents, key=lambda own: own not in self._one_sided):
            field, p_value = plan.by_name.get(incident.key.field), corrected.get(incident.key)
            psi = (
                f"{psi_of(plan, field, judged.summaries)[0]:.3f}"
                if field and incident.key.metric == "psi"
                else ""
            )
            chance = "" if p_value is None else "<0.0001" if p_value < 1e-4 else f"{p_value:.4f}"
            found.append(_Difference(incident.key.field, psi, chance, incident.what))
        return found

    def _performance(self) -> Iterator[str]:
        if self._outcomes and (plan := self._outcomes.alert_set.plan).labelling:
            yield f"\n  {'':<22}{'first':>9}{'second':>9}"
            for figure in performance_figures(plan, np.vstack([plan.reference, self._outcomes.summaries])):
                metric = METRICS[figure.key.metric]
                if _is_measured(metric.name) and not figure.key.group and not np.isnan(figure.value).any():
                    first, second = map(percent if metric.unit == "share" else number, figure.value)
                    yield f"  {metric.title:<22}{first:>9}{second:>9}"


def _is_measured(metric: str) -> bool:
    return METRICS[metric].is_performance and not metric.startswith("estimated_")

"""Two tables, no config: the first is the reference, and the second is one window."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats
from stream.alerts.alert_set import AlertSet
from stream.alerts.blame import assign_blame
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.grouping import group
from stream.alerts.incidents import Incident
from stream.alerts.two_sample import Counts, Outcome, two_sample_tests
from stream.alerts.verdict import Verdict
from stream.clock import wall_clock_ms
from stream.config.model import ModelConfig
from stream.config.values import DAY_MS
from stream.errors import ConfigError
from stream.events.tally import Tally
from stream.metrics.catalogue import decision_watches, summariser_for
from stream.metrics.families.fields import psi_of
from stream.metrics.keys import Key
from stream.outputs.comparison import Comparison
from stream.pipeline.intake import Intake
from stream.pipeline.training import plan_for
from stream.plan.plan import Plan
from stream.plan.tumbling import Window
from stream.sources.files import read_columns, short_name_of
from stream.sources.files.formats import Rows
from stream.sources.reference import read_reference
from stream.windows.scored_rows import ScoredRows, merged
from stream.wording import category

_WINDOW = Window(0, DAY_MS)  # as row windows are dated


class Comparable(NamedTuple):
    """What two tables share."""

    model: ModelConfig
    left_out: dict[str, str]
    """Why each other column is not in the model."""
    one_sided: list[Key]
    """The columns that only one table has."""
    outcomes: ModelConfig | None
    """For performance and fairness."""


def compare(reference: Rows, current: Rows, shared: Comparable) -> Comparison:
    """Each field is tested once. No sequential detector runs."""
    model, left_out, one_sided, of_outcomes = shared
    rows = read_reference(reference, model)
    origin = short_name_of(reference)
    plan = plan_for(model, rows)[0].replace(origin=origin, fitted_at_ms=wall_clock_ms())
    summary, counts, tally, scored = _summarise(plan, current)
    before = {name: values.counts() for name, values in rows.categories.items()}
    tests = two_sample_tests(plan, summary, before, counts)
    incidents = _incidents(plan, summary, tests)
    assign_blame(plan, incidents, {own.began_ms: summary for own in incidents}, scored)
    for key in one_sided:
        direction, side = ("down", "first") if key.metric == "missing_column" else ("up", "second")
        what = f"{category(key.field)} has values only in the {side} table"
        number = len(incidents) + 1
        incidents.append(Incident(key, "quality", direction, {"words": what}, *_WINDOW, False, id=number))
    group(incidents, DAY_MS)
    found, outcomes = Findings([_one_window(plan, summary, incidents)], incidents, tally), None
    if of_outcomes:
        try:
            own = plan_for(of_outcomes, read_reference(reference, of_outcomes))[0]
            outcomes = _one_window(own, _summarise(own, current)[0], ())
        except ConfigError:
            left_out = left_out | {
                "performance and fairness": "labels or decisions are coded in an unclear way"
            }
    name = f"{current.name} against {origin}" if isinstance(current, Path) else "current against reference"
    inputs = [table for table in (reference, current) if isinstance(table, Path)]
    return Comparison(name, found, tests, left_out, inputs, outcomes)


def _one_window(plan: Plan, summary: Floats, incidents: Sequence[Incident]) -> JudgedWindows:
    alert_set = AlertSet(plan)
    verdict = Verdict.unmeasured(alert_set.decision_keys, {incident.key for incident in incidents})
    return JudgedWindows(alert_set, [_WINDOW], summary[None], [verdict], [None])


def _summarise(plan: Plan, rows: Rows) -> tuple[Floats, Counts, Tally, ScoredRows | None]:
    summary, tally, model = np.zeros(plan.layout.size), Tally(), plan.config
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    intake, summariser, scored = Intake(model), summariser_for(plan), None
    for raw in read_columns(rows, intake.columns):
        events, dropped, *_ = intake.admit(raw, wall_clock_ms())
        tally.count_dropped(dropped)
        if len(events):
            part = summariser.whole(events)
            summary += part.summary
            scored = None if part.scored is None else merged(plan, scored, part.scored)
            tally.events += len(events)
            for name, values in events.categories.items():
                counts[name].update(values.counts())
    return summary, counts, tally, scored


def _incidents(plan: Plan, summary: Floats, tests: list[Outcome]) -> list[Incident]:
    """The largest difference first."""
    differing = {test.key for test in tests if test.differs}
    watches = [watch for watch in decision_watches(plan) if watch.key in differing]
    psi = {field.name: psi_of(plan, field, summary[None])[0] for field in plan.fields}
    watches.sort(key=lambda watch: -psi.get(watch.key.field, 0))
    incidents = []
    for number, watch in enumerate(watches, 1):
        change = watch.describe(summary[None], *watch.measure(np.array([plan.reference, summary]))[0])
        incidents.append(Incident(watch.key, watch.kind, *change, *_WINDOW, False, id=number))
    return incidents

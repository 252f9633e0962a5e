"""Two tables, no config: the first is the reference, and the second is one window."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from detectors.arrays import Floats, shares
from stream.config.model import ModelConfig
from stream.config.values import DAY_MS, WEEK_MS
from stream.engine.clock import wall_clock_ms
from stream.engine.inference.features import choose_features
from stream.engine.inference.profile import Profile
from stream.engine.inference.roles import Roles, find_roles
from stream.engine.inference.sample import sample_rows
from stream.engine.reference import read_reference
from stream.errors import InputError
from stream.events.batch import cast_events
from stream.monitor.figures.fields import psi_of
from stream.monitor.incidents import Incident
from stream.monitor.judge import Verdict
from stream.monitor.panel import Panel
from stream.monitor.results import Findings, Stretch, Tally
from stream.monitor.two_sample import Counts, Outcome, two_sample_tests
from stream.monitor.watches import decision_watches
from stream.monitor.wording import percent
from stream.outputs.comparison import Comparison
from stream.sources.files import Rows, name_of, read_columns, short_name_of
from stream.sources.files.columns import plain
from stream.windows.fit import fit_plan
from stream.windows.plan import Plan
from stream.windows.summary import as_one_window, summarise
from stream.windows.tumbling import Window

_WINDOW = Window(0, DAY_MS)  # as row windows are dated


def compare(reference: Rows, current: Rows) -> Comparison:
    model, left_out = _infer(reference, current)
    rows = read_reference(reference, model.columns, model.timezone)
    origin = short_name_of(reference)
    plan = fit_plan(model, rows)[0].but(origin=origin, fitted_at_ms=wall_clock_ms())
    summary, counts, tally = _summarise(plan, current)
    before = {name: values.counts() for name, values in rows.categories.items()}
    tests = two_sample_tests(plan, summary, before, counts)
    panel, incidents = Panel(plan), _incidents(plan, summary, tests)
    raised = {each.key for each in incidents}
    alerting = np.array([key in raised for key in panel.decision_alerts])
    unmeasured = np.full(len(alerting), np.nan)  # no sequential detector ran
    stretch = Stretch(
        panel, [_WINDOW], summary[None], [Verdict(alerting, unmeasured, unmeasured, False)], [None]
    )
    name = f"{current.name} against {origin}" if isinstance(current, Path) else "current against reference"
    return Comparison(name, Findings([stretch], incidents, tally), tests, left_out)


def _infer(reference: Rows, current: Rows) -> tuple[ModelConfig, dict[str, str]]:
    """The model, and why each other column is not in it."""
    first, second = sample_rows(reference), sample_rows(current)
    in_first, in_second = ({plain(path) for path in each.columns} for each in (first, second))
    profiles = [Profile(path, values) for path, values in first.columns.items() if plain(path) in in_second]
    found = find_roles(profiles)
    # A label is compared as any other column is.
    outputs = {role: each for role, each in found.fields.items() if role in ("score", "decision")}
    known = {role: each for role, each in found.fields.items() if role == "id"}
    features = choose_features(profiles, Roles(fields=outputs | known), WEEK_MS, np.ones(len(first), bool))
    if not features.watched and not outputs:
        raise InputError(
            f"{name_of(reference)} and {name_of(current)} share no column of numbers or categories. "
            "Check that their headers agree."
        )
    model = {
        "task": found.task,
        "window": f"{second.rows} rows",
        "fields": {role: {"from": each.path} for role, each in outputs.items()},
        "features": {name: {"type": each.kind, "from": each.path} for name, each in features.watched.items()},
    }
    return ModelConfig.model_validate(model), {
        **{path: "only in the first table" for path in first.columns if plain(path) not in in_second},
        **{path: "only in the second table" for path in second.columns if plain(path) not in in_first},
        **{each.path: "the id" for each in known.values()},
        **features.left_out,
    }


def _summarise(plan: Plan, rows: Rows) -> tuple[Floats, Counts, Tally]:
    summary, tally, model = np.zeros(plan.layout.size), Tally(), plan.config
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for raw in read_columns(rows, model.columns):
        tally.count_dropped(raw.dropped)
        if len(events := cast_events(raw, model.columns, model.timezone)):
            summary += summarise(plan, events, as_one_window(len(events)))[0].summary
            tally.events += len(events)
            for name, values in events.categories.items():
                counts[name].update(values.counts())
    return summary, counts, tally


def _incidents(plan: Plan, summary: Floats, tests: list[Outcome]) -> list[Incident]:
    """The largest difference first."""
    differing = {each.key for each in tests if each.differs}
    watches = [each for each in decision_watches(plan) if each.key in differing]
    watches.sort(key=lambda each: -psi_of(plan, plan.bins[each.key.field], summary[None])[0])
    incidents = []
    for number, watch in enumerate(watches, 1):
        before, now = watch.measure(np.array([plan.reference, summary]))[0]
        direction, what = watch.describe(before, now)
        if watch.key.metric == "psi" and (new := _mostly_new(plan, summary, watch.key.field)):
            direction, what = "up", new
        incidents.append(Incident(watch.key, watch.kind, direction, what, *_WINDOW, False, id=number))
    return incidents


def _mostly_new(plan: Plan, summary: Floats, field: str) -> str | None:
    """A watch describes only known categories, which misses the point where new ones took their place."""
    if (bins := plan.bins[field]).type != "categorical":
        return None
    before, now = (shares(plan.counts(each, field)[:-2]) for each in (plan.reference, summary))
    if now[bins.unseen] < np.abs(now - before)[: bins.unseen].max() - 1e-9:
        return None
    return f"{field} is in a new category: {percent(now[bins.unseen])} of events"

"""Two tables, no config: the first is the reference, and the second is one window."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from detectors.arrays import Floats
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
from stream.monitor.catalogue import Key
from stream.monitor.figures.fields import psi_of
from stream.monitor.incidents import Incident
from stream.monitor.judge import Verdict
from stream.monitor.panel import Panel
from stream.monitor.results import Findings, Stretch, Tally
from stream.monitor.two_sample import Counts, Outcome, two_sample_tests
from stream.monitor.watches import decision_watches
from stream.monitor.wording import category
from stream.outputs.comparison import Comparison
from stream.sources.files import Rows, name_of, read_columns, short_name_of
from stream.sources.files.columns import plain
from stream.windows.fit import fit_plan
from stream.windows.plan import Plan
from stream.windows.summary import as_one_window, summarise
from stream.windows.tumbling import Window

_WINDOW = Window(0, DAY_MS)  # as row windows are dated


def compare(reference: Rows, current: Rows) -> Comparison:
    model, left_out, one_sided = _infer(reference, current)
    rows = read_reference(reference, model.columns, model.timezone)
    origin = short_name_of(reference)
    plan = fit_plan(model, rows)[0].but(origin=origin, fitted_at_ms=wall_clock_ms())
    summary, counts, tally = _summarise(plan, current)
    before = {name: values.counts() for name, values in rows.categories.items()}
    tests = two_sample_tests(plan, summary, before, counts)
    panel, incidents = Panel(plan), _incidents(plan, summary, tests)
    for key in one_sided:
        direction, side = ("down", "first") if key.metric == "missing_column" else ("up", "second")
        what = f"{category(key.field)} has values only in the {side} table"
        incidents.append(Incident(key, "quality", direction, what, *_WINDOW, False, id=len(incidents) + 1))
    raised = {each.key for each in incidents}
    alerting = np.array([key in raised for key in panel.decision_alerts])
    unmeasured = np.full(len(alerting), np.nan)  # no sequential detector ran
    stretch = Stretch(
        panel, [_WINDOW], summary[None], [Verdict(alerting, unmeasured, unmeasured, False)], [None]
    )
    name = f"{current.name} against {origin}" if isinstance(current, Path) else "current against reference"
    return Comparison(
        name,
        Findings([stretch], incidents, tally),
        tests,
        left_out,
        [each for each in (reference, current) if isinstance(each, Path)],
    )


def _infer(reference: Rows, current: Rows) -> tuple[ModelConfig, dict[str, str], list[Key]]:
    """The model, why each other column is not in it, and the columns that only one table has."""
    sampled = sample_rows(current)
    first, second = (
        {plain(each.path): each for each in sample.profiles()} for sample in (sample_rows(reference), sampled)
    )
    profiles = [each for name, each in first.items() if name in second]
    missing, new = (
        [each.path for name, each in own.items() if name not in other and not _is_row_label(each)]
        for own, other in ((first, second), (second, first))
    )
    filled = [each.path for each in profiles if each.kind == "empty" != second[plain(each.path)].kind]
    found = find_roles(profiles)
    # A label is compared as any other column is.
    outputs = {role: each for role, each in found.fields.items() if role in ("score", "decision")}
    known = {role: each for role, each in found.fields.items() if role == "id"}
    features = choose_features(profiles, Roles(fields=outputs | known), WEEK_MS, slice(None))
    left_out = {
        **dict.fromkeys(missing, "only in the first table"),
        **dict.fromkeys(new, "only in the second table"),
        **{each.path: "the id" for each in known.values()},
        **features.left_out,
    }
    if not features.watched and not outputs:
        reasons = "; ".join(f"{category(path)}: {why}" for path, why in [*left_out.items()][::-1][:8])
        raise InputError(
            f"{name_of(reference)} and {name_of(current)} share no column of numbers or categories "
            f"({reasons})." + " Check that their headers agree." * (not profiles)
        )
    model = {
        "task": found.task,
        "window": f"{sampled.rows} rows",
        "fields": {role: {"from": each.path} for role, each in outputs.items()},
        "features": {name: {"type": each.kind, "from": each.path} for name, each in features.watched.items()},
    }
    one_sided = [Key("missing_column", path) for path in missing] + [
        Key("new_column", path) for path in (*new, *filled)
    ]
    return ModelConfig.model_validate(model), left_out, one_sided


def _is_row_label(column: Profile) -> bool:
    return column.kind == "index" or (column.kind == "id" and column.path in ("index", "level_0", "X", "_c0"))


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
        direction, what = watch.describe(
            summary[None], *watch.measure(np.array([plan.reference, summary]))[0]
        )
        incidents.append(Incident(watch.key, watch.kind, direction, what, *_WINDOW, False, id=number))
    return incidents

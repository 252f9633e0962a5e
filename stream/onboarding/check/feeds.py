"""A model's sample, from its topic or from a file, put through the service's own decoding."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from detectors.arrays import Ints
from stream.config.model import ModelConfig
from stream.errors import InputError
from stream.events.batch import Events, RawBatch, matching
from stream.events.messages import Messages
from stream.events.tally import Tally
from stream.offline.replay import check_replayable
from stream.onboarding.check import contents, traffic
from stream.onboarding.check.remarks import Remark, of_each_segment, ok, problem, warning
from stream.onboarding.inference.paths import by_path
from stream.onboarding.newest import Newest
from stream.pipeline.intake import Intake
from stream.plan.fit import fit_plan
from stream.plan.period import Period
from stream.plan.plan import Plan
from stream.sources.files import name_of, read_events
from stream.sources.files.json_rows import parse_object
from stream.wording import category, counted

_MAX_FILE_ROWS = 500_000
_MESSAGES_FOR_PATHS = 200
_MIN_EVENTS_TO_FIT = 200


def of_file(model: ModelConfig, plan: Plan | None, file: Path, now_ms: int) -> Iterator[Remark]:
    """Remarks on the file's first rows."""
    intake, parts, tally = Intake(model), [], Tally()
    check_replayable(model)
    for raw in read_events([file], intake.columns, model.shape):
        parts.append(intake.admit(raw, now_ms))
        tally.count_dropped(parts[-1].dropped)
        if sum(len(part.cast) for part in parts) >= _MAX_FILE_ROWS:
            break
    if not parts:
        raise InputError(f"{file}: it has no rows. Give it some.")
    everything = Events.join([part.cast for part in parts])
    events = Events.join([part.events for part in parts])
    records = len(events) + tally.refused.total() + tally.skipped.total()
    yield ok(f"read {counted(records, 'row')} of {name_of(file)}: {counted(len(events), 'event')}.")
    yield from contents.refusals(tally.refused, records, {})
    yield from _of_events(model, plan, everything, events, list)


def of_decisions(
    model: ModelConfig, plan: Plan | None, newest: Newest, raw: RawBatch, now_ms: int
) -> Iterator[Remark]:
    """Remarks on the newest decisions. It also fits a reference from them, where that can be tried."""
    messages = newest.messages
    events, dropped, _, everything, *_ = Intake(model).admit(raw, now_ms, messages.record_times_ms)
    topics = " and ".join(model.topics)
    yield ok(f"{counted(len(events), 'event')} in the newest {len(messages):,} messages of {topics}.")
    yield from _refusals(messages, len(events), dropped)
    found = list(_of_events(model, plan, everything, events, _paths_in(messages)))
    yield from found
    if not len(events):
        return
    yield from traffic.grace(model, events.times_ms, messages.partitions[raw.records[events.rows]])
    if model.reference and model.reference.start and newest.is_everything:
        period = Period(model, model.reference)
        period.add(events)
        if period.span and period.span.end_ms < now_ms:
            fit_plan(model, period.events())
    elif not plan and len(events) >= _MIN_EVENTS_TO_FIT and not any(remark.exit_code for remark in found):
        fit_plan(model, events)  # they stand in for the period, to try favourable, positive and groups


def of_labels(model: ModelConfig, newest: Newest, raw: RawBatch, now_ms: int) -> Iterator[Remark]:
    """Remarks on the newest messages in the topic of labels."""
    messages, intake = newest.messages, Intake(model, of_labels=True)
    events, dropped, _, everything, *_ = intake.admit(raw, now_ms, messages.record_times_ms)
    yield ok(f"labels: {counted(len(events), 'label')} in the newest {len(messages):,} messages.")
    yield from _refusals(messages, len(events), dropped)
    if len(everything):
        yield from contents.missing_fields(model.label_columns, everything, _paths_in(messages))


def _of_events(
    model: ModelConfig,
    plan: Plan | None,
    everything: Events,
    events: Events,
    paths: Callable[[], Sequence[str]],
) -> Iterator[Remark]:
    if not len(everything):
        return
    ours = everything[matching(everything, model.where)]
    if not len(ours):
        yield of_each_segment(_nothing_matches(model, everything))
        return
    # Even those whose times are refused show which other fields are wrong.
    yield from contents.missing_fields(
        list(dict.fromkeys([*model.watched, *model.columns])), ours, paths, plan
    )
    yield from contents.repeated_ids(ours)
    yield from contents.inverted_score(model, ours, "the events")
    if len(events):
        yield from map(of_each_segment, traffic.window_size(model, events.times_ms))


def _nothing_matches(model: ModelConfig, events: Events) -> Remark:
    seen = {name: list(events.categories[name].counts()) for name in model.where}
    if absent := next((name for name, values in seen.items() if not values), None):
        return problem(InputError(f'where.{absent}: no event has "{absent}". Check its name.'))
    # Only a field with few values is quoted, as one with many could point to a person.
    few = {name: values for name, values in seen.items() if len(values) <= 10}
    quoted = "; ".join(f"{name} is {', '.join(map(category, values))}" for name, values in few.items())
    hint = f" ({quoted})" if quoted else ""
    return warning(f"where: no event matches{hint}. Check it, unless they are rare.")


def _refusals(messages: Messages, admitted: int, dropped: dict[str, Ints]) -> Iterator[Remark]:
    places = {
        reason: f", the first at partition {messages.partitions[rows[0]]} offset {messages.offsets[rows[0]]}"
        for reason, rows in dropped.items()
        if len(rows)
    }
    counts = {reason: len(rows) for reason, rows in dropped.items()}
    return contents.refusals(counts, admitted + sum(counts.values()), places)  # a message may hold many rows


def _paths_in(messages: Messages) -> Callable[[], list[str]]:
    values = messages.values[-_MESSAGES_FOR_PATHS:]
    return cache(lambda: list(by_path(list(filter(None, map(parse_object, values.to_pylist()))))[0]))

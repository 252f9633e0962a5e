"""A model's sample, from its topic or from a file, put through the service's own decoding."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from detectors.arrays import Ints
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.engine.check import contents, traffic
from stream.engine.check.remarks import Remark, ok, problem, warning
from stream.engine.inference.sample import by_path, parse
from stream.engine.intake import events_in
from stream.engine.newest import Newest
from stream.engine.replay import check_replayable
from stream.errors import InputError
from stream.events.batch import Events, RawBatch, admit, cast_events, matching
from stream.events.messages import Messages
from stream.monitor.results import Tally
from stream.monitor.wording import category, counted
from stream.sources.files import read_columns
from stream.windows.fit import fit_plan
from stream.windows.outcomes import labels_in
from stream.windows.period import Period
from stream.windows.plan import Plan

_MOST_FILE_ROWS = 500_000
_MESSAGES_FOR_PATHS = 200
_FEWEST_TO_FIT = 200


def columns_of(model: ModelConfig) -> list[Column]:
    """With the id, which the service reads only for labels."""
    if model.fields.id and not model.has_labels:
        return [*model.columns, Column("id", model.fields.id.path, "id", "fields.id", required=False)]
    return model.columns


def of_file(model: ModelConfig, plan: Plan | None, file: Path, now_ms: int) -> Iterator[Remark]:
    by_rows, columns, parts, tally = model.window_size.unit == "rows", columns_of(model), [], Tally()
    check_replayable(model)
    for raw in read_columns(file, columns):
        parts.append(cast_events(raw, columns, model.timezone, np.zeros_like(raw.rows) if by_rows else None))
        tally.count_dropped(raw.dropped)
        if sum(map(len, parts)) >= _MOST_FILE_ROWS:
            break
    if not parts:
        raise InputError(f"{file}: it has no rows. Give it some.")
    everything = Events.join(parts)
    records = len(everything) + tally.refused.total()
    events, refused = admit(everything, model.where, now_ms)
    tally.count_dropped(refused)
    yield ok(f"read {counted(records, 'row')} of {file}: {counted(len(events), 'event')}.")
    yield from contents.refusals(tally.refused, records, {})
    yield from _of_events(model, plan, everything, events, list)


def of_decisions(
    model: ModelConfig, plan: Plan | None, newest: Newest, raw: RawBatch, now_ms: int
) -> Iterator[Remark]:
    messages = newest.messages
    everything = events_in(messages, raw, columns_of(model), model.timezone)
    events, refused = admit(everything, model.where, now_ms)
    yield ok(f"{counted(len(events), 'event')} in the newest {len(messages):,} messages of {model.topic}.")
    yield from _refusals(messages, {**raw.dropped, **refused})
    found = list(_of_events(model, plan, everything, events, _paths_in(messages)))
    yield from found
    if not len(events):
        return
    yield from traffic.grace(model, events.times_ms, messages.partitions[events.rows])
    if model.reference and model.reference.start and newest.is_everything:
        period = Period(model, model.reference)
        period.add(events)
        if period.span and period.span.end_ms < now_ms:
            fit_plan(model, period.events())
    elif not plan and len(events) >= _FEWEST_TO_FIT and not any(each.exit_code for each in found):
        fit_plan(model, events)  # they stand in for the period, to try favourable, positive and groups


def of_labels(model: ModelConfig, newest: Newest, raw: RawBatch, now_ms: int) -> Iterator[Remark]:
    messages = newest.messages
    events, refused = admit(events_in(messages, raw, model.label_columns, model.timezone), {}, now_ms)
    _, is_label = labels_in(model, events)
    yield ok(f"labels: {counted(int(is_label.sum()), 'label')} in the newest {len(messages):,} messages.")
    yield from _refusals(messages, {**raw.dropped, **refused, "bad_label": events.rows[~is_label]})
    if len(events):
        yield from contents.missing_fields(model.label_columns, events, _paths_in(messages))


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
        yield _nothing_matches(model, everything)
        return
    # Even those whose times are refused show which other fields are wrong.
    yield from contents.missing_fields(columns_of(model), ours, paths, plan)
    yield from contents.repeated_ids(ours)
    yield from contents.inverted_score(model, ours, "the events")
    if len(events):
        yield from traffic.window_size(model, events.times_ms)


def _nothing_matches(model: ModelConfig, events: Events) -> Remark:
    seen = {name: list(events.categories[name].counts()) for name in model.where}
    if absent := next((name for name, values in seen.items() if not values), None):
        return problem(InputError(f'where.{absent}: no event has "{absent}". Check its name.'))
    # Only a field with few values is quoted, as one with many could point to a person.
    values = "; ".join(
        f"{name} is {', '.join(map(category, each))}" for name, each in seen.items() if len(each) <= 10
    )
    return warning(
        f"where: no event matches{f' ({values})' if values else ''}. Check it, unless they are rare."
    )


def _refusals(messages: Messages, dropped: dict[str, Ints]) -> Iterator[Remark]:
    places = {
        reason: f", the first at partition {messages.partitions[rows[0]]} offset {messages.offsets[rows[0]]}"
        for reason, rows in dropped.items()
        if len(rows)
    }
    return contents.refusals({reason: len(rows) for reason, rows in dropped.items()}, len(messages), places)


def _paths_in(messages: Messages) -> Callable[[], list[str]]:
    values = messages.values[-_MESSAGES_FOR_PATHS:]
    return cache(lambda: list(by_path([each for each in map(parse, values.to_pylist()) if each])))

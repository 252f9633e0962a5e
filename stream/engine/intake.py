"""From one model's messages to what they add to its windows. Nothing here touches the store."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from detectors.arrays import Ints
from stream.config.model import ModelConfig
from stream.events import times
from stream.events.batch import REFUSALS, Events, cast_events, refuse_bad_times
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import Messages
from stream.store.ledger import PlanSpan
from stream.store.windows import Addition
from stream.windows.summary import summarise_windows
from stream.windows.tumbling import Window
from stream.windows.watermark import newest_so_far

log = logging.getLogger(__name__)
_LOG_EVERY_MS = 60_000


@dataclass
class Batch:
    events: int = 0
    dropped: dict[str, Ints] = field(default_factory=dict)
    additions: list[Addition] = field(default_factory=list)
    newest_ms: dict[int, int] = field(default_factory=dict)
    """For each partition that gave an event."""


class Intake:
    def __init__(self, name: str, config: ModelConfig, plans: Sequence[PlanSpan]) -> None:
        self._name = name
        self._config = config
        self._plans = plans
        self._decoders = {span.id: JsonDecoder(span.panel.plan.config.columns) for span in plans}
        self._logged_at_ms: dict[str, int] = {}

    @property
    def plan_id(self) -> int:
        return self._plans[0].id

    def take(self, messages: Messages, newest_ms: Mapping[int, int | None], now_ms: int) -> Batch:
        model = self._plans[0].panel.plan.config
        raw = self._decoders[self.plan_id].decode(messages.values)
        times_ms = None if model.time_column else _record_times(messages)[raw.rows]
        events, refused = refuse_bad_times(cast_events(raw, model, times_ms), now_ms)
        batch = Batch(len(events), {**raw.dropped, **refused})
        self._log_refusals(messages, batch.dropped, now_ms)
        if len(events):
            running_ms, batch.newest_ms = newest_so_far(
                events.times_ms, messages.partitions[events.rows], newest_ms
            )
            behind_ms = np.sort(events.times_ms[running_ms - events.times_ms > self._config.grace_ms])
            batch.additions = list(self._additions(messages, events, behind_ms))
        return batch

    def _additions(self, messages: Messages, events: Events, behind_ms: Ints) -> Iterator[Addition]:
        """`behind_ms` holds the times of the events that came more than the grace out of order."""
        for span in self._plans:
            older = events.times_ms < span.starts_ms
            own, events = events[~older], events[older]
            plan = span.panel.plan
            if len(own) and span.id != self.plan_id:  # an older plan may read other fields
                raw = self._decoders[span.id].decode(messages.values.take(own.rows))
                own = cast_events(raw, plan.config, own.times_ms)
            for window, summary in summarise_windows(plan, own):
                first, last = behind_ms.searchsorted(window)
                clipped = Window(max(window.start_ms, span.starts_ms), window.end_ms)
                yield Addition(clipped, span.id, summary, out_of_order=bool(last > first))
            if not len(events):
                return

    def _log_refusals(self, messages: Messages, dropped: Mapping[str, Ints], now_ms: int) -> None:
        for reason in dropped.keys() & REFUSALS:
            if now_ms >= self._logged_at_ms.get(reason, 0) + _LOG_EVERY_MS:
                self._logged_at_ms[reason], first = now_ms, dropped[reason][0]
                log.warning(
                    "%s: refused %d as %s, the first at partition %d offset %d: %s",
                    *(self._name, len(dropped[reason]), reason),
                    *(messages.partitions[first], messages.offsets[first], REFUSALS[reason]),
                )


def _record_times(messages: Messages) -> Ints:
    if messages.record_times_ms is None:
        return np.full(len(messages), times.MISSING)
    return np.where(messages.record_times_ms < 0, times.MISSING, messages.record_times_ms)

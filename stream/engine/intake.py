"""From a topic's decoded messages to what they add to one model. Nothing here touches the store."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from detectors.arrays import Ints, Mask
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.events import times
from stream.events.batch import REFUSALS, Events, RawBatch, admit, cast_events
from stream.events.messages import Messages
from stream.sources.formats import Formats
from stream.store.ledger import PlanSpan
from stream.store.windows import Addition
from stream.windows.cohort import Labels
from stream.windows.outcomes import labels_in
from stream.windows.summary import summarise_windows
from stream.windows.tumbling import Window
from stream.windows.watermark import newest_so_far

log = logging.getLogger(__name__)
_LOG_EVERY_MS = 60_000
_SERIES_A_FIELD, _SERIES_A_GROUP = 16, 40


@dataclass
class Batch:
    dropped: dict[str, Ints] = field(default_factory=dict)
    newest_ms: dict[int, int] = field(default_factory=dict)
    """For each partition that gave an event or a label."""
    additions: list[Addition] = field(default_factory=list)
    labels: Labels | None = None


def events_in(messages: Messages, raw: RawBatch, columns: Sequence[Column], zone: str) -> Events:
    """With no time column, the records' own times are used."""
    if any(column.type == "time" for column in columns):
        return cast_events(raw, columns, zone)
    given_ms = np.full(len(messages), -1) if messages.record_times_ms is None else messages.record_times_ms
    return cast_events(raw, columns, zone, np.where(given_ms < 0, times.MISSING, given_ms)[raw.rows])


class Intake:
    """For one topic: the model's decisions or, with `of_labels`, the labels that come later."""

    def __init__(
        self, name: str, config: ModelConfig, plans: Sequence[PlanSpan], formats: Formats, of_labels: bool
    ) -> None:
        self._name, self._config, self._plans, self._of_labels = name, config, plans, of_labels
        self.plan_id = plans[0].id
        self._model = plans[0].panel.plan.config
        self.columns = self._model.label_columns if of_labels else self._model.columns
        # An older plan may read other fields, so its late events are decoded again.
        older = [] if of_labels else plans[1:]
        self._decoders = {
            span.id: formats.decoder(config.format, span.panel.plan.config.columns) for span in older
        }
        self.headers = frozenset(name for decoder in self._decoders.values() for name in decoder.headers)
        plan = plans[0].panel.plan
        self._classes = plan.labelling.classes if plan.labelling else []
        self.series = _SERIES_A_FIELD * len(plan.fields) + _SERIES_A_GROUP * sum(
            len(each.named) for each in plan.attributes
        )
        """About how many the model exports."""
        self._logged_at_ms: dict[str, int] = {}

    def take(
        self,
        messages: Messages,
        raw: RawBatch,
        is_new: Mask,
        newest_ms: Mapping[int, int | None],
        now_ms: int,
    ) -> Batch:
        events = events_in(messages, raw, self.columns, self._model.timezone)
        events, refused = admit(
            events[is_new[raw.rows]], {} if self._of_labels else self._model.where, now_ms
        )
        batch = Batch({reason: rows[is_new[rows]] for reason, rows in raw.dropped.items()} | refused)
        if self._of_labels:
            batch.labels, is_label = labels_in(self._model, events, self._classes)
            batch.dropped["bad_label"], events = events.rows[~is_label], events[is_label]
        self._log_refusals(messages, batch.dropped, now_ms)
        if len(events):
            running_ms, batch.newest_ms = newest_so_far(
                events.times_ms, messages.partitions[events.rows], newest_ms
            )
            if not self._of_labels:
                behind_ms = np.sort(events.times_ms[running_ms - events.times_ms > self._config.grace_ms])
                batch.additions = list(self._additions(messages, events, behind_ms))
        return batch

    def _additions(self, messages: Messages, events: Events, behind_ms: Ints) -> Iterator[Addition]:
        """`behind_ms` holds the times of the events that came more than the grace out of order."""
        for span in self._plans:
            older = events.times_ms < span.starts_ms
            own, events = events[~older], events[older]
            plan = span.panel.plan
            if len(own) and span.id != self.plan_id:
                raw = self._decoders[span.id].decode(messages.take(own.rows))
                own = cast_events(raw, plan.config.columns, plan.config.timezone, own.times_ms)
            for part in summarise_windows(plan, own):
                first, last = behind_ms.searchsorted(part.window)
                clipped = Window(max(part.window.start_ms, span.starts_ms), part.window.end_ms)
                yield Addition(part._replace(window=clipped), span.id, out_of_order=bool(last > first))
            if not len(events):
                return

    def _log_refusals(self, messages: Messages, dropped: Mapping[str, Ints], now_ms: int) -> None:
        for reason in dropped.keys() & REFUSALS:
            if len(dropped[reason]) and now_ms >= self._logged_at_ms.get(reason, 0) + _LOG_EVERY_MS:
                self._logged_at_ms[reason], first = now_ms, dropped[reason][0]
                log.warning(
                    "%s: refused %d %s as %s, the first at partition %d offset %d: %s",
                    *(self._name, len(dropped[reason]), "labels" if self._of_labels else "events", reason),
                    *(messages.partitions[first], messages.offsets[first], REFUSALS[reason]),
                )

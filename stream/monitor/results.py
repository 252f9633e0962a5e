"""Judged windows, and the two tables that users get: results and incidents."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Mask
from stream.config.root import SEGMENT_MARK
from stream.config.values import WindowSize
from stream.events.batch import SKIPS
from stream.monitor.catalogue import Key, Kind
from stream.monitor.figures import decision_figures, label_figures
from stream.monitor.incidents import Incident
from stream.monitor.judge import Verdict
from stream.monitor.panel import Panel
from stream.windows.layout import EVENTS
from stream.windows.tumbling import Tumbling, Window

_TIME = pa.timestamp("ms", "UTC")
RESULTS = pa.schema(
    {
        "model": pa.string(),
        "segment": pa.string(),
        "start": _TIME,
        "end": _TIME,
        "events": pa.int64(),
        "metric": pa.string(),
        "field": pa.string(),
        "group": pa.string(),
        "count": pa.int64(),
        "value": pa.float64(),
        "low": pa.float64(),
        "high": pa.float64(),
        "alert": pa.string(),
    }
)
INCIDENTS = pa.schema(
    {
        "id": pa.int64(),
        **dict.fromkeys(("model", "segment", "kind", "metric", "field", "group", "direction"), pa.string()),
        **dict.fromkeys(("began", "raised", "cleared"), _TIME),
        "provisional": pa.bool_(),
        "what": pa.string(),
        "note": pa.string(),
    }
)


@dataclass
class Tally:
    """What became of the records that were read. Late events are among `events`."""

    events: int = 0
    late: int = 0
    labels: int = 0
    """Those that came on their own, matched or not."""
    matched_labels: int = 0
    expired_labels: int = 0
    lost: int = 0
    """Offsets that Kafka deleted before they were read."""
    refused: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)

    def count_dropped(self, dropped: Mapping[str, Sized]) -> None:
        for reason, rows in filter(lambda pair: len(pair[1]), dropped.items()):
            (self.skipped if reason in SKIPS else self.refused)[reason] += len(rows)


@dataclass(frozen=True)
class Stretch:
    """Judged windows that share a plan, oldest first."""

    panel: Panel
    windows: Sequence[Window]
    summaries: Floats
    verdicts: Sequence[Verdict]
    label_verdicts: Sequence[Verdict | None]
    """None until a window's labels are mature."""

    def __getitem__(self, part: slice) -> "Stretch":
        return Stretch(
            self.panel,
            self.windows[part],
            self.summaries[part],
            self.verdicts[part],
            self.label_verdicts[part],
        )

    def alerting(self) -> dict[tuple[Key, Kind], Mask]:
        """For each alert, whether it was open after each window."""
        unjudged = np.zeros(len(self.panel.label_alerts), bool)
        on_labels = [unjudged if verdict is None else verdict.alerting for verdict in self.label_verdicts]
        columns = np.hstack([[verdict.alerting for verdict in self.verdicts], on_labels]).T
        return dict(zip((self.panel.decision_alerts | self.panel.label_alerts).items(), columns, strict=True))

    def pooled(self, size: WindowSize | None) -> "Stretch":
        """Windows added up by where they start, with the last one's verdict; with no size, all in one."""
        if size:
            split = Tumbling(size, self.panel.plan.config.timezone).split(np.array(self.windows)[:, 0])
            windows, bounds = split.windows, split.bounds
        else:
            windows, bounds = (
                [Window(self.windows[0].start_ms, self.windows[-1].end_ms)],
                np.array([0, len(self.windows)]),
            )
        verdicts, on_labels = (
            [self.verdicts[end - 1] for end in bounds[1:]],
            [self.label_verdicts[end - 1] for end in bounds[1:]],
        )
        return Stretch(self.panel, windows, np.add.reduceat(self.summaries, bounds[:-1]), verdicts, on_labels)


@dataclass(frozen=True)
class Findings:
    """All that is known of one model."""

    stretches: Sequence[Stretch]
    incidents: Sequence[Incident]
    tally: Tally
    notes: Sequence[str] = ()
    """What else the figures leave out."""

    @property
    def still_open(self) -> list[Incident]:
        """At the end of the last window, which need not be the present."""
        end_ms = self.stretches[-1].windows[-1].end_ms
        return [
            each
            for each in self.incidents
            if each.raised_ms <= end_ms and (each.cleared_ms or end_ms + 1) > end_ms
        ]

    @property
    def newest_mature(self) -> Stretch | None:
        for stretch in reversed(self.stretches):
            for at in reversed(range(len(stretch.windows))):
                if stretch.label_verdicts[at]:
                    return stretch[at : at + 1]
        return None


def results_table(models: Mapping[str, Findings]) -> pa.Table:
    parts = [_rows(name, stretch) for name, found in models.items() for stretch in found.stretches]
    return pa.concat_tables(parts) if parts else RESULTS.empty_table()


def incidents_table(models: Mapping[str, Iterable[Incident]]) -> pa.Table:
    rows = [
        {
            "id": incident.id,
            **dict(zip(("model", "segment"), model.partition(SEGMENT_MARK)[::2], strict=True)),
            "kind": incident.kind,
            **incident.key._asdict(),
            "direction": incident.direction,
            "began": incident.began_ms,
            "raised": incident.raised_ms,
            "cleared": incident.cleared_ms,
            "provisional": incident.is_provisional,
            "what": incident.what,
            "note": incident.note,
        }
        for model, incidents in models.items()
        for incident in incidents
    ]
    return pa.Table.from_pylist(rows, INCIDENTS)


def _rows(model: str, stretch: Stretch) -> pa.Table:
    plan, count = stretch.panel.plan, len(stretch.windows)
    found = [*decision_figures(plan, stretch.summaries), *label_figures(plan, stretch.summaries)]
    position, alerting = {each.key: at for at, each in enumerate(found)}, stretch.alerting()
    marked = np.zeros((count, len(found)), np.int32)
    for at, ((key, _), is_open) in enumerate(alerting.items()):
        marked[is_open, position[key]] = at + 1
    window, figure = np.nonzero(
        np.column_stack([np.broadcast_to(each.exists, count) for each in found]) | (marked > 0)
    )
    nothing = np.full(count, np.nan)

    def cells(columns: Iterable[Floats]) -> pa.Array:
        return pa.array(np.column_stack(list(columns))[window, figure], from_pandas=True)

    starts_ms, ends_ms = np.array(stretch.windows).T
    return pa.table(
        [
            *(pa.repeat(name, len(window)) for name in model.partition(SEGMENT_MARK)[::2]),
            starts_ms[window],
            ends_ms[window],
            stretch.summaries[window, EVENTS].astype(np.int64),
            *(pa.array(names).take(figure) for names in zip(*position, strict=True)),
            cells(np.rint(each.events).astype(np.int64) for each in found),
            cells(np.where(each.exists, each.value, np.nan) for each in found),
            *(cells(each.interval[end] if each.interval else nothing for each in found) for end in (0, 1)),
            pa.array(["", *(kind for _, kind in alerting)]).take(marked[window, figure]),
        ],
        schema=RESULTS,
    )

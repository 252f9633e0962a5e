"""Judged windows, and the two tables that users get: results and incidents."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats
from stream.events.batch import SKIPS
from stream.monitor.figures import figures
from stream.monitor.incidents import Incident
from stream.monitor.judge import Verdict
from stream.monitor.panel import Panel
from stream.windows.plan import EVENTS
from stream.windows.tumbling import Window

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
    }
)


@dataclass
class Tally:
    """What became of the records that were read. Late events are among `events`."""

    events: int = 0
    late: int = 0
    lost: int = 0
    """Offsets that Kafka deleted before they were read."""
    refused: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)

    def count_dropped(self, dropped: Mapping[str, Sized]) -> None:
        for reason, rows in dropped.items():
            (self.skipped if reason in SKIPS else self.refused)[reason] += len(rows)


@dataclass(frozen=True)
class Stretch:
    """Judged windows that share a plan, oldest first."""

    panel: Panel
    windows: Sequence[Window]
    summaries: Floats
    verdicts: Sequence[Verdict]


@dataclass(frozen=True)
class Findings:
    """All that is known of one model."""

    stretches: Sequence[Stretch]
    incidents: Sequence[Incident]
    tally: Tally


def results_table(models: Mapping[str, Findings]) -> pa.Table:
    parts = [_rows(name, stretch) for name, found in models.items() for stretch in found.stretches]
    return pa.concat_tables(parts) if parts else RESULTS.empty_table()


def incidents_table(models: Mapping[str, Iterable[Incident]]) -> pa.Table:
    rows = [
        {
            "id": incident.id,
            "model": model,
            "segment": "",
            "kind": incident.kind,
            **incident.key._asdict(),
            "direction": incident.direction,
            "began": incident.began_ms,
            "raised": incident.raised_ms,
            "cleared": incident.cleared_ms,
            "provisional": incident.is_provisional,
            "what": incident.what,
        }
        for model, incidents in models.items()
        for incident in incidents
    ]
    return pa.Table.from_pylist(rows, INCIDENTS)


def _rows(model: str, stretch: Stretch) -> pa.Table:
    found = list(figures(stretch.panel.plan, stretch.summaries))
    window = np.repeat(np.arange(len(stretch.windows)), len(found))
    figure = np.tile(np.arange(len(found)), len(stretch.windows))
    nothing = np.full(len(stretch.windows), np.nan)

    def by_window(columns: Iterable[Floats]) -> pa.Array:
        return pa.array(np.column_stack(list(columns)).ravel(), from_pandas=True)

    position = {each.key: at for at, each in enumerate(found)}
    marked = np.zeros((len(stretch.windows), len(found)), np.int32)
    alerting = np.array([verdict.alerting for verdict in stretch.verdicts])
    for at, watch in enumerate(stretch.panel.watches):
        marked[alerting[:, at], position[watch.key]] = at + 1
    starts_ms, ends_ms = np.array(stretch.windows).T
    return pa.table(
        [
            pa.repeat(model, len(window)),
            pa.repeat("", len(window)),
            starts_ms[window],
            ends_ms[window],
            stretch.summaries[window, EVENTS].astype(np.int64),
            *(pa.array(names).take(figure) for names in zip(*position, strict=True)),
            by_window(np.rint(each.events).astype(np.int64) for each in found),
            by_window(each.value for each in found),
            *(
                by_window(each.interval[end] if each.interval else nothing for each in found)
                for end in (0, 1)
            ),
            pa.array(["", *(watch.kind for watch in stretch.panel.watches)]).take(marked.ravel()),
        ],
        schema=RESULTS,
    )

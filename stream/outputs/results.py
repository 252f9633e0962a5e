"""The tables that users get: results, changes and incidents."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats
from stream.alerts.changes import Change
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.records import ChangeRecord, IncidentRecord
from stream.config.root import SEGMENT_MARK
from stream.metrics.catalogue import decision_figures, label_figures
from stream.plan.layout import EVENTS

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
        "withdrawn": pa.bool_(),
        "change": pa.int64(),
    }
)
CHANGES = pa.schema(
    {
        "id": pa.int64(),
        **dict.fromkeys(("model", "segment", "severity", "cause", "field", "what"), pa.string()),
        **dict.fromkeys(("began", "raised", "cleared"), _TIME),
        "withdrawn": pa.bool_(),
    }
)


def results_table(models: Mapping[str, Findings]) -> pa.Table:
    """One row for each model, window and figure, with the schema `RESULTS`."""
    parts = [_rows(name, judged) for name, found in models.items() for judged in found.by_plan]
    return pa.concat_tables(parts) if parts else RESULTS.empty_table()


def incidents_table(models: Mapping[str, Iterable[Incident]]) -> pa.Table:
    """One row for each incident, with the schema `INCIDENTS`."""
    rows = [dict(IncidentRecord.of(name, own)) for name, incidents in models.items() for own in incidents]
    return pa.Table.from_pylist(rows, INCIDENTS)


def changes_table(models: Mapping[str, Iterable[Change]]) -> pa.Table:
    """One row for each change, with the schema `CHANGES`."""
    rows = [dict(ChangeRecord.of(name, own)) for name, changes in models.items() for own in changes]
    return pa.Table.from_pylist(rows, CHANGES)


def _rows(model: str, judged: JudgedWindows) -> pa.Table:
    plan, count = judged.alert_set.plan, len(judged.windows)
    found = [*decision_figures(plan, judged.summaries), *label_figures(plan, judged.summaries)]
    position, alerting = {figure.key: at for at, figure in enumerate(found)}, judged.alerting()
    marked = np.zeros((count, len(found)), np.int32)
    for at, ((key, _), is_open) in reversed([*enumerate(alerting.items())]):  # a change shows before a limit
        marked[is_open, position[key._replace(is_limit=False)]] = at + 1
    exists = np.column_stack([np.broadcast_to(figure.exists, count) for figure in found])
    window, which = np.nonzero(exists | (marked > 0))
    nothing = np.full(count, np.nan)

    def cells(columns: Iterable[Floats]) -> pa.Array:
        return pa.array(np.column_stack(list(columns))[window, which], from_pandas=True)

    starts_ms, ends_ms = np.array(judged.windows).T
    return pa.table(
        [
            *(pa.repeat(name, len(window)) for name in model.partition(SEGMENT_MARK)[::2]),
            starts_ms[window],
            ends_ms[window],
            judged.summaries[window, EVENTS].astype(np.int64),
            *(pa.array(names).take(which) for names in [*zip(*position, strict=True)][:3]),
            cells(np.rint(figure.events).astype(np.int64) for figure in found),
            cells(np.where(figure.exists, figure.value, np.nan) for figure in found),
            *(
                cells(figure.interval[end] if figure.interval else nothing for figure in found)
                for end in (0, 1)
            ),
            pa.array(["", *(kind for _, kind in alerting)]).take(marked[window, which]),
        ],
        schema=RESULTS,
    )

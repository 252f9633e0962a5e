"""Windows pooled into the columns of a chart, so that a page's size does not follow its history's length.

A column keeps the worst of its windows' verdicts: pooling never hides an alert.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stream.alerts.alert_set import AlertSet
from stream.alerts.findings import JudgedWindows
from stream.alerts.verdict import Verdict
from stream.config.values import WindowSize
from stream.plan.plan import Plan
from stream.plan.tumbling import Tumbling

PAGE_CELLS = 12_000
"""Fields times columns, over all of a page's models. A cell costs about 130 bytes."""
MOST_PLANS = 4
FEWEST_COLUMNS = 8
_MOST_COLUMNS = 120
_LENGTHS = "2s 5s 10s 30s 1m 2m 5m 10m 30m 1h 2h 3h 6h 12h 1d 2d 1w 2w 1mo 3mo 6mo 12mo 120mo"


@dataclass(frozen=True)
class Columns:
    """One plan's windows, ready to draw."""

    pooled: JudgedWindows
    windows: int
    newest: JudgedWindows
    mature: JudgedWindows | None
    """The newest window that has been judged on its labels."""

    @classmethod
    def of(cls, judged: JudgedWindows, cells: int) -> "Columns":
        """Pools the windows into as many columns as suit that many cells."""
        parts = cuts(judged.alert_set.plan, [window.start_ms for window in judged.windows], cells)
        return cls.joined([cls.single(judged[part]) for part in parts], judged.alert_set)

    @classmethod
    def single(cls, judged: JudgedWindows) -> "Columns":
        """Pools all the windows into one column."""
        mature = [at for at, verdict in enumerate(judged.label_verdicts) if verdict]
        on_labels = _worst(list(filter(None, judged.label_verdicts))) if mature else None
        return cls(
            replace(judged.pooled(None), verdicts=[_worst(judged.verdicts)], label_verdicts=[on_labels]),
            len(judged.windows),
            _window(judged, len(judged.windows) - 1),
            _window(judged, mature[-1]) if mature else None,
        )

    @classmethod
    def joined(cls, parts: Sequence["Columns"], alert_set: AlertSet) -> "Columns":
        """The parts may have been read before their plan gained its labels, so the alert set is given."""
        return cls(
            replace(end_to_end([part.pooled for part in parts]), alert_set=alert_set),
            sum(part.windows for part in parts),
            parts[-1].newest,
            next((part.mature for part in reversed(parts) if part.mature), None),
        )


def cuts(plan: Plan, starts_ms: Sequence[int], cells: int) -> list[slice]:
    """Each column's windows. Columns follow the calendar, so a new window changes only the last."""
    most = min(max(cells // len(plan.fields), FEWEST_COLUMNS), _MOST_COLUMNS)
    starts, bounds = np.array(starts_ms), list(range(len(starts_ms) + 1))
    if len(starts) > most:
        sizes = [WindowSize.parse(length) for length in _LENGTHS.split()]
        size = next((size for size in sizes if len(np.unique(starts // size.nominal_ms)) <= most), sizes[-1])
        bounds = Tumbling(size, plan.config.timezone).split(starts).bounds.tolist()
    return [slice(first, end) for first, end in pairwise(bounds)]


def end_to_end(by_plan: Sequence[JudgedWindows]) -> JudgedWindows:
    """Joins runs of windows whose summaries have one layout, under the last one's alert set."""
    return JudgedWindows(
        by_plan[-1].alert_set,
        [window for judged in by_plan for window in judged.windows],
        np.concatenate([judged.summaries for judged in by_plan]),
        [verdict for judged in by_plan for verdict in judged.verdicts],
        [verdict for judged in by_plan for verdict in judged.label_verdicts],
    )


def _window(judged: JudgedWindows, at: int) -> JudgedWindows:
    """A copy, since a view would keep all the other windows in memory."""
    return end_to_end([judged[at : at + 1]])


def _worst(verdicts: Sequence[Verdict]) -> Verdict:
    return replace(
        verdicts[-1],
        alerting=np.any([verdict.alerting for verdict in verdicts], axis=0),
        ratios=np.fmax.reduce([verdict.ratios for verdict in verdicts]),
    )

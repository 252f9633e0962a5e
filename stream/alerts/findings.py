"""Judged windows, and all that is known of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from detectors.arrays import Floats, Mask
from stream.alerts.alert_set import AlertSet
from stream.alerts.changes import Change, changes_of
from stream.alerts.incidents import Incident
from stream.alerts.verdict import Verdict
from stream.config.values import WindowSize
from stream.events.tally import Tally
from stream.metrics.keys import Key, Kind
from stream.moments import END_OF_TIME_MS
from stream.plan.layout import EVENTS
from stream.plan.tumbling import Tumbling, Window

_NEIGHBOURS = 3


def ends_partway(events: Floats) -> bool:
    """Whether the last of these windows holds under half as many events as each of the few before it."""
    return len(events) > 1 and bool(events[-1] < events[-1 - _NEIGHBOURS : -1].min() / 2)


@dataclass(frozen=True)
class JudgedWindows:
    """Judged windows that share a plan, oldest first."""

    alert_set: AlertSet
    windows: Sequence[Window]
    summaries: Floats
    verdicts: Sequence[Verdict]
    """Their keys are the alert set's."""
    label_verdicts: Sequence[Verdict | None]
    """None until a window's labels are mature."""

    def __getitem__(self, part: slice) -> JudgedWindows:
        verdicts, on_labels = self.verdicts[part], self.label_verdicts[part]
        return JudgedWindows(self.alert_set, self.windows[part], self.summaries[part], verdicts, on_labels)

    @property
    def whole(self) -> JudgedWindows:
        """Without its last window, if the events stop part of the way through that."""
        return self[:-1] if ends_partway(self.summaries[:, EVENTS]) else self

    def alerting(self) -> dict[tuple[Key, Kind], Mask]:
        """For each alert, whether it was open after each window."""
        unjudged = np.zeros(len(self.alert_set.label_alerts), bool)
        on_labels = [unjudged if verdict is None else verdict.alerting for verdict in self.label_verdicts]
        columns = np.hstack([[verdict.alerting for verdict in self.verdicts], on_labels]).T
        alerts = self.alert_set.decision_alerts | self.alert_set.label_alerts
        return dict(zip(alerts.items(), columns, strict=True))

    def pooled(self, size: WindowSize | None) -> JudgedWindows:
        """Windows added up by where they start, with the last one's verdict; with no size, all in one."""
        if size:
            split = Tumbling(size, self.alert_set.plan.config.timezone).split(np.array(self.windows)[:, 0])
            windows, bounds = split.windows, split.bounds
        else:
            windows = [Window(self.windows[0].start_ms, self.windows[-1].end_ms)]
            bounds = np.array([0, len(self.windows)])
        summaries = np.add.reduceat(self.summaries, bounds[:-1])
        verdicts = [self.verdicts[end - 1] for end in bounds[1:]]
        on_labels = [self.label_verdicts[end - 1] for end in bounds[1:]]
        return JudgedWindows(self.alert_set, windows, summaries, verdicts, on_labels)


@dataclass(frozen=True)
class Findings:
    """All that is known of one model."""

    by_plan: Sequence[JudgedWindows]
    incidents: Sequence[Incident]
    tally: Tally
    notes: Sequence[str] = ()
    """What else the figures leave out."""
    end_ms: int | None = None
    """Where its last window ended, if the windows have since been pooled into longer ones."""

    @property
    def changes(self) -> list[Change]:
        """The most pressing first."""
        return changes_of(
            self.incidents, self.by_plan[-1].alert_set.plan.config.alerts.severity if self.by_plan else {}
        )

    @property
    def still_open(self) -> list[Incident]:
        """At the end of the last window, which need not be the present."""
        end_ms = self._last_end_ms
        return [own for own in self.incidents if own.raised_ms <= end_ms and own.outlasts(end_ms)]

    @property
    def open_changes(self) -> list[Change]:
        """At the end of the last window."""
        end_ms = self._last_end_ms
        return [own for own in self.changes if own.raised_ms <= end_ms < (own.cleared_ms or END_OF_TIME_MS)]

    def pooled(self, size: WindowSize | None) -> Findings:
        """With each plan's windows added up into longer ones."""
        end_ms = self._last_end_ms if self.by_plan else None
        return replace(self, by_plan=[judged.pooled(size) for judged in self.by_plan], end_ms=end_ms)

    @property
    def _last_end_ms(self) -> int:
        return self.end_ms or self.by_plan[-1].windows[-1].end_ms

    @property
    def newest_mature(self) -> JudgedWindows | None:
        """A few windows, up to the last that has a verdict on its labels."""
        for judged in reversed(self.by_plan):
            for at in reversed(range(len(judged.windows))):
                if judged.label_verdicts[at]:
                    return judged[max(at - _NEIGHBOURS, 0) : at + 1]
        return None

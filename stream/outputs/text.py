"""A model's findings as a few lines of plain text."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from stream.alerts.blind_spots import blind_spots
from stream.alerts.diagnosis import diagnosis_of
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.status import Snapshot
from stream.events.batch import REFUSALS, SKIPS
from stream.events.tally import Tally
from stream.metrics.catalogue import decision_figures
from stream.metrics.families.fields import noise_of, psi_of
from stream.metrics.keys import Key
from stream.plan.layout import EVENTS
from stream.wording import category, counted, percent, points, when

_MOST_LISTED = 25
_MOST_FIELDS = 10


def summary(name: str, found: Findings) -> str:
    if not found.by_plan:
        return "\n".join([f"{name}: no judged window.", *losses(found.tally)])
    first, last = found.by_plan[0], found.by_plan[-1]
    events = sum(int(judged.summaries[:, EVENTS].sum()) for judged in found.by_plan)
    windows = counted(sum(len(judged.windows) for judged in found.by_plan), "window")
    size = last.alert_set.plan.config.window_size
    period = (
        f"of {size.count:,} rows. Row order is not time: windows are dated one a day from 1970"
        if size.unit == "rows"
        else f"from {when(first.windows[0].start_ms)} to {when(last.windows[-1].end_ms)}"
    )
    still_open = sum(incident.cleared_ms is None for incident in found.incidents)
    verdict = (
        f"{counted(len(found.incidents), 'incident')}, {still_open} still open:"
        if found.incidents
        else "No alert."
    )
    return "\n".join(
        [
            f"{name}: {counted(events, 'event')} in {windows} {period}.",
            *losses(found.tally),
            *(f"Skipped {count:,}: {SKIPS[reason]}." for reason, count in found.tally.skipped.items()),
            "",
            *textwrap.wrap(str(diagnosis_of(found)), 100),
            "",
            verdict,
            *incident_lines(found.incidents),
            "",
            *_psi_lines(last),
            *_group_lines(last[-1:]),
            "",
            *(line for blind_spot in blind_spots(found) for line in textwrap.wrap(blind_spot, 100)),
        ]
    )


def status_line(name: str, snapshot: Snapshot) -> str:
    judged = (
        f"judged up to {when(snapshot.newest.windows[-1].end_ms)}" if snapshot.newest else "no window judged"
    )
    alerts = counted(len(snapshot.incidents), "open alert")
    return "\n".join(
        [f"{name}: {counted(snapshot.tally.events, 'event')}, {judged}, {alerts}.", *losses(snapshot.tally)]
    )


def losses(tally: Tally) -> Iterator[str]:
    for reason, count in tally.refused.most_common():
        yield f"Refused {count:,} as {reason}: {REFUSALS[reason]}."
    if tally.late:
        yield f"{counted(tally.late, 'event')} came late: they are in the figures but not in the verdicts."
    if tally.expired_labels:
        yield f"{counted(tally.expired_labels, 'label')} matched no decision within the wait."
    if tally.lost:
        yield f"Kafka no longer held {counted(tally.lost, 'offset')} when their turn came."


def incident_lines(incidents: Sequence[Incident], most: int | None = _MOST_LISTED) -> Iterator[str]:
    """Open incidents come first, then the newest."""
    listed = sorted(incidents, key=lambda each: (each.cleared_ms is not None, -each.raised_ms))[:most]
    for each in listed:
        end = "open" if each.cleared_ms is None else f"cleared {when(each.cleared_ms)}"
        yield f"  {f'#{each.id}':>4} {each.kind:<11} {each.what}"
        end += f"; accepted: {each.note}" if each.note else ""
        end += "; provisional" if each.is_provisional else ""
        yield f"  {'':16} began {when(each.began_ms)}, raised {when(each.raised_ms)}, {end}"
    if len(incidents) > len(listed):
        yield f"  ... and {len(incidents) - len(listed):,} more."


def _psi_lines(judged: JudgedWindows) -> Iterator[str]:
    plan = judged.alert_set.plan
    psi = {bins.name: psi_of(plan, bins, judged.summaries) for bins in plan.fields}
    width = max(map(len, ["PSI", *psi]))
    yield f"  {'PSI':<{width}}  last window  by chance   median  highest"
    for field in sorted(psi, key=lambda field: -psi[field][-1])[:_MOST_FIELDS]:
        values, (noise,) = psi[field], noise_of(plan, plan.by_name[field], judged.summaries[-1:])
        columns = f"{values[-1]:11.3f} {noise:10.3f} {np.median(values):8.3f} {values.max():8.3f}"
        yield f"  {field:<{width}}  {columns}"
    if len(psi) > _MOST_FIELDS:
        yield f"  ... and {counted(len(psi) - _MOST_FIELDS, 'field')} with less."


def _group_lines(last: JudgedWindows) -> Iterator[str]:
    plan = last.alert_set.plan
    found = {
        each.key: each
        for each in decision_figures(plan, last.summaries)
        if each.key.group and np.all(each.exists)
    }
    for attribute in plan.attributes:
        yield f"\n  {attribute.name + ', last window':<28} events  favourable     gap  impact ratio (95%)"
        for group in attribute.groups:
            rate, gap, impact, small, baseline = (
                found.get(Key(metric, attribute.name, group))
                for metric in ("favourable_rate", "parity_gap", "impact_ratio", "too_small", "baseline")
            )
            if rate and rate.events[0]:
                gap_text = (
                    "baseline"
                    if baseline
                    else points(gap.value[0])
                    if gap and np.isfinite(gap.value[0])
                    else ""
                )
                line = f"  {category(group):<26} "
                share = percent(rate.value[0]) if np.isfinite(rate.value[0]) else ""
                line += f"{rate.events[0]:8,.0f} {share:>11} {gap_text:>8}"
                if impact and impact.interval and np.isfinite(impact.value[0]):
                    line += (
                        f" {impact.value[0]:.2f} ({impact.interval[0][0]:.2f} to {impact.interval[1][0]:.2f})"
                    )
                yield line + (" too small to judge" if small and small.value[0] else "")

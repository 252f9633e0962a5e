"""A model's findings as a few lines of plain text."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from stream.alerts.blind_spots import blind_spots
from stream.alerts.changes import Change
from stream.alerts.diagnosis import diagnosis_of
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.standing import WarmupProgress
from stream.alerts.status import Snapshot, Unplanned
from stream.events.batch import REFUSALS, SKIPS
from stream.events.tally import Tally
from stream.metrics.catalogue import decision_figures
from stream.metrics.families.blame import ranked_fields, score_impacts
from stream.metrics.families.fields import noise_of, psi_of
from stream.metrics.keys import Key
from stream.plan.layout import EVENTS
from stream.wording import category, counted, percent, points, when

WITHDRAWN = "withdrawn: judged again, its windows no longer raise it"
_WIDTH = 100
_MOST_LISTED = 10
_MOST_FIELDS = 10


def summary(name: str, found: Findings) -> str:
    """What `replay` prints: changes, the diagnosis, PSI, groups and blind spots."""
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
    changes = found.changes
    still_open = len(found.open_changes)
    verdict = f"{counted(len(changes), 'change')}, {still_open} still open. What matters most comes first:"
    return "\n".join(
        [
            f"{name}: {counted(events, 'event')} in {windows} {period}.",
            *losses(found.tally),
            *(f"Skipped {count:,}: {SKIPS[reason]}." for reason, count in found.tally.skipped.items()),
            "",
            verdict if changes else "No alert.",
            *change_lines(changes),
            "",
            *textwrap.wrap(str(diagnosis_of(found)), _WIDTH),
            "",
            *_psi_lines(last.whole),
            *_group_lines(last.whole[-1:]),
            "",
            *(line for blind_spot in blind_spots(found) for line in textwrap.wrap(blind_spot, _WIDTH)),
        ]
    )


def status_line(name: str, snapshot: Snapshot | Unplanned) -> str:
    """A model's events, progress and open alerts in one line, then what is wrong with it."""
    standing = snapshot.standing
    if isinstance(snapshot, Unplanned):
        line = (
            "it has no reference."
            if standing.failure
            else f"its reference's period is not over. {warmup_line(standing.warmup)}"
        )
    else:
        judged = f"judged up to {when(snapshot.judged_to_ms)}" if snapshot.newest else "no window judged"
        alerts = counted(len(snapshot.incidents), "open alert")
        alerts += f" in {counted(len(snapshot.changes), 'change')}" * bool(snapshot.changes)
        line = f"{counted(snapshot.tally.events, 'event')}, {judged}, {alerts}."
        if waiting := snapshot.waiting_calls:
            line += (
                f" Still without a partner: {counted(waiting, 'request')} or response{'s' * (waiting > 1)}."
            )
    faults = [
        f"{what}: {cause}"
        for what, cause in (("Failed", standing.failure), ("Not in force", standing.pending_edit))
        if cause
    ]
    return "\n".join([f"{name}: {line}", *faults, *losses(snapshot.tally)])


def warmup_line(progress: WarmupProgress | None) -> str:
    """How far the gathering of a reference has come."""
    until = f", of a period that ends at {when(progress.span_ms[1])}" if progress and progress.span_ms else ""
    return f"It has {counted(progress.tally.events if progress else 0, 'event')} so far{until}."


def losses(tally: Tally) -> Iterator[str]:
    """Yields a sentence for each kind of record that was refused, late, unmatched or lost."""
    for reason, count in tally.refused.most_common():
        yield f"Refused {count:,} as {reason}: {REFUSALS[reason]}."
    if too_late := tally.late - tally.judged_again:
        yield f"{counted(too_late, 'event')} came too late to be judged: they are in the figures alone."
    if tally.discarded:
        yield f"{counted(tally.discarded, 'stray event')} from the future made way for a new plan."
    for field, count in tally.unsegmented.items():
        yield f"{counted(count, 'event')} had a {field} that is no segment. To watch it, list it in segments."
    if tally.expired_labels:
        yield f"{counted(tally.expired_labels, 'label')} matched no decision within the wait."
    if tally.lost:
        yield f"Kafka no longer held {counted(tally.lost, 'offset')} when their turn came."


def change_lines(changes: Sequence[Change], most: int | None = _MOST_LISTED) -> Iterator[str]:
    """In their own order. An open one that is not mere `info` has its next step."""
    for change in changes[:most]:
        cause = " in ".join(filter(None, (change.cause, category(change.field))))
        since = f"began {when(change.began_ms)}, {_end(change)}; {counted(len(change.incidents), 'incident')}"
        yield f"  {f'#{change.id}':>4} {change.severity:<8} {cause}: {since}"
        step = f" Next: {change.next_step}" * (change.cleared_ms is None and change.severity != "info")
        yield textwrap.indent(textwrap.fill(change.what + step, _WIDTH - 7), " " * 7)
    if most and len(changes) > most:
        yield f"  ... and {len(changes) - most:,} more."


def incident_lines(incidents: Sequence[Incident]) -> Iterator[str]:
    """Open incidents come first, then the newest."""
    listed = sorted(incidents, key=lambda incident: (incident.cleared_ms is not None, -incident.raised_ms))
    for incident in listed:
        yield f"  {f'#{incident.id}':>4} {incident.kind:<11} {incident.what}"
        end = _end(incident) + (f"; accepted: {incident.note}" if incident.note else "")
        end += "; provisional" if incident.is_provisional else ""
        end += f"; in change {incident.change_id}"
        yield f"  {'':16} began {when(incident.began_ms)}, raised {when(incident.raised_ms)}, {end}"


def _end(own: Change | Incident) -> str:
    if own.is_withdrawn:
        return WITHDRAWN
    return "open" if own.cleared_ms is None else f"cleared {when(own.cleared_ms)}"


def _psi_lines(judged: JudgedWindows) -> Iterator[str]:
    plan = judged.alert_set.plan
    psi = {field.name: psi_of(plan, field, judged.summaries) for field in plan.fields}
    impacts = score_impacts(plan, judged.summaries[-1])
    width = max(map(len, ["PSI", *psi]))
    yield f"  {'PSI':<{width}}  last window  by chance   median  highest" + "  score impact" * bool(impacts)
    for name in ranked_fields(plan, judged.summaries[-1])[:_MOST_FIELDS]:
        values, (noise,) = psi[name], noise_of(plan, plan.by_name[name], judged.summaries[-1:])
        columns = f"{values[-1]:11.3f} {noise:10.3f} {np.median(values):8.3f} {values.max():8.3f}"
        yield f"  {name:<{width}}  {columns}" + (f" {impacts[name]:+13.3g}" if name in impacts else "")
    if len(psi) > _MOST_FIELDS:
        yield f"  ... and {counted(len(psi) - _MOST_FIELDS, 'field')} with less."


def _group_lines(last: JudgedWindows) -> Iterator[str]:
    plan = last.alert_set.plan
    figures = decision_figures(plan, last.summaries)
    found = {figure.key: figure for figure in figures if figure.key.group and np.all(figure.exists)}
    for attribute in plan.attributes:
        yield f"\n  {attribute.name + ', last window':<28} events  favourable     gap  impact ratio (95%)"
        for group in attribute.groups:
            rate, gap, impact, small, baseline = (
                found.get(Key(metric, attribute.name, group))
                for metric in ("favourable_rate", "parity_gap", "impact_ratio", "too_small", "baseline")
            )
            if rate and rate.events[0]:
                share = percent(rate.value[0]) if np.isfinite(rate.value[0]) else ""
                gap_text = points(gap.value[0]) if gap and np.isfinite(gap.value[0]) else ""
                line = f"  {category(group):<26} {rate.events[0]:8,.0f} {share:>11}"
                line += f" {'baseline' if baseline else gap_text:>8}"
                if impact and impact.interval and np.isfinite(impact.value[0]):
                    low, high = impact.interval
                    line += f" {impact.value[0]:.2f} ({low[0]:.2f} to {high[0]:.2f})"
                yield line + (" too small to judge" if small and small.value[0] else "")

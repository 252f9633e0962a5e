"""Where a model stands, in a sentence, with the next step. Only a model that is being judged can be ok."""

from collections import Counter
from collections.abc import Sequence

from stream.alerts.changes import CAUSES, NEXT_STEPS, Change
from stream.alerts.diagnosis import DIAGNOSES, Diagnosis, diagnosis_now, diagnosis_of
from stream.alerts.findings import Findings
from stream.alerts.incidents import Incident
from stream.alerts.status import STATUSES, Snapshot, Status, Unplanned
from stream.events.tally import Tally
from stream.metrics.keys import KINDS
from stream.outputs.page.periods import Json
from stream.outputs.text import losses, warmup_line
from stream.wording import counted, when

_MOST_CHANGES = 50


def of_findings(name: str, found: Findings) -> Json:
    """The verdict on a finished run or a past period, as of its last window."""
    if not found.by_plan:
        words = "No window was judged.", "", "Check the period, and that events were read."
        return _verdict(name, "learning", words, [], found.tally)
    still_open, last = found.still_open, found.by_plan[-1]
    is_one_table = last.alert_set.plan.config.window_size.unit == "rows" and len(last.windows) == 1
    words = _words(diagnosis := diagnosis_of(found), still_open)
    if not still_open and found.incidents:
        words = words[0], f"{words[1]} {counted(len(found.incidents), 'incident')} came and went.", words[2]
    return _verdict(
        name,
        _shown("alerting" if still_open else "ok", diagnosis),
        words,
        still_open,
        found.tally,
        found.notes,
        [] if is_one_table else found.changes,
    )


def of_snapshot(name: str, snapshot: Snapshot | Unplanned, now_ms: int) -> Json:
    """The verdict on a model of the running service."""
    status, standing = snapshot.status(now_ms), snapshot.standing
    notes = (
        [f"An edit of the config is not in force. {standing.pending_edit}"] if standing.pending_edit else []
    )
    if status == "failed":
        words = (
            "Failed: this model is not being watched.",
            standing.failure,
            "Mend the cause. Unless it was renamed or deleted, it then recovers by itself.",
        )
        still_open = snapshot.incidents if isinstance(snapshot, Snapshot) else []
        return _verdict(name, status, words, still_open, snapshot.tally, notes)
    if isinstance(snapshot, Unplanned):
        is_stale = status == "stale"
        words = (
            "Stale: no events are coming for the reference."
            if is_stale
            else "Learning: the reference is still being gathered.",
            f"{warmup_line(standing.warmup)} Nothing can alert until it is complete.",
            "Check that the model is sending events, and that the monitor accepts them."
            if is_stale
            else "Wait.",
        )
        return _verdict(name, status, words, [], snapshot.tally)
    notes += [f"A new reference is being gathered. {warmup_line(standing.warmup)}"] if standing.warmup else []
    words = _words(diagnosis := diagnosis_now(snapshot), snapshot.incidents)
    judged = f"Judged up to {when(snapshot.newest.windows[-1].end_ms)}." if snapshot.newest else ""
    if status == "stale" and snapshot.is_ahead:
        words = (
            "Stale: events are dated in the future.",
            f"A window is judged only once its time has come. {judged}",
            "Mend the producer's clock, or set the model's timezone if its times have no offset.",
        )
    elif status == "stale":
        words = (
            "Stale: this model is not being watched.",
            f"{STATUSES[status]}. {judged} What follows may be out of date.",
            "Check that the model is sending events, and that the monitor reads and accepts them.",
        )
    elif status == "catching_up":
        words = (
            "Catching up: this is not the present yet.",
            f"{STATUSES[status]}. {judged}",
            "Wait for the monitor to reach the end of the topic.",
        )
    elif status == "learning":
        words = (
            "Learning: no window has been judged yet.",
            f"{counted(snapshot.tally.events, 'event')} read so far.",
            "Wait for the first window to close.",
        )
    return _verdict(
        name, _shown(status, diagnosis), words, snapshot.incidents, snapshot.tally, notes, snapshot.changes
    )


def _shown(status: Status, diagnosis: Diagnosis) -> str:
    """Green is kept for an all-clear that has evidence behind it."""
    return "undecided" if status == "ok" and diagnosis.state == "undecided" else status


def _words(diagnosis: Diagnosis, still_open: Sequence[Incident]) -> tuple[str, str, str]:
    alerts = counted(len(still_open), "open alert") if still_open else "no open alert"
    link = "but" if diagnosis.state == "no_drift" and still_open else "with" if still_open else "and"
    return f"{DIAGNOSES[diagnosis.state][0]}, {link} {alerts}.", diagnosis.evidence, diagnosis.next_step


def _verdict(
    name: str,
    status: str,
    words: tuple[str, str, str],
    still_open: Sequence[Incident],
    tally: Tally,
    notes: Sequence[str] = (),
    changes: Sequence[Change] = (),
) -> Json:
    by_kind = Counter(incident.kind for incident in still_open)
    return {
        "name": name,
        "status": status,
        **dict(zip(("headline", "evidence", "nextStep"), words, strict=True)),
        "open": [
            {"kind": kind, "count": by_kind[kind], "means": means}
            for kind, means in KINDS.items()
            if by_kind[kind]
        ],
        "changes": [_change(change) for change in changes[:_MOST_CHANGES]],
        "moreChanges": max(len(changes) - _MOST_CHANGES, 0),
        "losses": [*losses(tally), *notes],
    }


def _change(change: Change) -> Json:
    is_open = change.cleared_ms is None
    end = "withdrawn" if change.is_withdrawn else f"cleared {when(change.cleared_ms or 0)}"
    return {
        "id": change.id,
        "severity": change.severity,
        "isOpen": is_open,
        "cause": CAUSES[change.cause],
        "what": change.what,
        "period": f"Began {when(change.began_ms)}, {'still open' if is_open else end}; "
        f"{counted(len(change.incidents), 'incident')}.",
        "nextStep": NEXT_STEPS[change.cause] if is_open and change.severity != "info" else None,
    }

"""Where a model stands, in a sentence, with the next step. Only a model that is being judged can be ok."""

from collections.abc import Sequence
from typing import NamedTuple

from stream.alerts.changes import SEVERITIES, Change, cause_of
from stream.alerts.diagnosis import DIAGNOSES, Diagnosis, diagnosis_now, diagnosis_of
from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.status import STATUSES, Snapshot, Status, Unplanned
from stream.events.batch import REFUSALS, SKIPS
from stream.events.tally import Tally
from stream.metrics.catalogue import METRICS, subject_of
from stream.outputs.page.outline import moment_name
from stream.outputs.page.periods import Json
from stream.outputs.text import losses, warmup_line
from stream.wording import category, counted, listing, when

_NAMED = 3
_CHECK_THE_FEED = "Check that the model is sending events, and that the monitor reads and accepts them."


class Words(NamedTuple):
    """A verdict's three parts."""

    headline: str
    evidence: str
    next_step: str


def of_findings(name: str, found: Findings) -> Json:
    """The verdict on a finished run or a past period, as of its last window."""
    if not found.by_plan:
        words = Words("No window was judged.", "", "Check the period, and that events were read.")
        return verdict(name, "learning", words, found.tally)
    still_open, diagnosis = found.still_open, diagnosis_of(found)
    changes = found.open_changes
    words = _diagnosed(diagnosis, found.by_plan[-1], changes, still_open)
    if not still_open and found.changes:
        words = words._replace(
            evidence=f"{words.evidence} {counted(len(found.changes), 'change')} came and went."
        )
    return verdict(
        name, _shown("alerting" if still_open else "ok", diagnosis), words, found.tally, found.notes, changes
    )


def of_snapshot(name: str, snapshot: Snapshot | Unplanned, now_ms: int) -> Json:
    """The verdict on a model of the running service."""
    status, standing, tally = snapshot.status(now_ms), snapshot.standing, snapshot.tally
    notes = [f"An edit of the config is not in force. {standing.pending_edit}"] * bool(standing.pending_edit)
    if status == "failed":
        step = "Mend the cause. Unless it was renamed or deleted, it then recovers by itself."
        return verdict(
            name,
            status,
            Words("Failed: this model is not being watched.", standing.failure, step),
            tally,
            notes,
        )
    if not tally.events and not (isinstance(snapshot, Snapshot) and snapshot.is_cut_off(now_ms)):
        return verdict(name, "stale" if tally.refused else status, _without_events(snapshot), tally, notes)
    if isinstance(snapshot, Unplanned):
        progress = f"{warmup_line(standing.warmup)} Nothing can alert until it is complete."
        words = Words("Learning: the reference is still being gathered.", progress, "Wait.")
        if status == "stale":
            words = Words("Stale: no events are coming for the reference.", progress, _CHECK_THE_FEED)
        return verdict(name, status, words, tally)
    notes += [f"A new reference is being gathered. {warmup_line(standing.warmup)}"] if standing.warmup else []
    diagnosis = diagnosis_now(snapshot)
    if status in ("ok", "alerting") and snapshot.newest:
        words = _diagnosed(diagnosis, snapshot.newest, snapshot.changes, snapshot.incidents)
    else:
        words = _not_judged(status, snapshot, now_ms)
    return verdict(name, _shown(status, diagnosis), words, tally, notes, snapshot.changes)


def verdict(
    name: str,
    status: str,
    words: Words,
    tally: Tally,
    notes: Sequence[str] = (),
    changes: Sequence[Change] = (),
) -> Json:
    """Ready to draw. `changes` are the open ones, by which models with the same status are ranked."""
    return {
        "name": name,
        "status": status,
        **dict(zip(("headline", "evidence", "nextStep"), words, strict=True)),
        "urgency": min((SEVERITIES.index(change.severity) for change in changes), default=len(SEVERITIES)),
        "losses": [*losses(tally), *notes],
    }


def _shown(status: Status, diagnosis: Diagnosis) -> str:
    """Green is kept for an all-clear that has evidence behind it."""
    return "undecided" if status == "ok" and diagnosis.state == "undecided" else status


def _diagnosed(
    diagnosis: Diagnosis, newest: JudgedWindows, changes: Sequence[Change], still_open: Sequence[Incident]
) -> Words:
    plan, kind = newest.alert_set.plan, DIAGNOSES[diagnosis.state][0]
    evidence = (
        f"As of {moment_name(plan, newest.whole.windows[-1].end_ms, is_end=True)}. {diagnosis.evidence}"
    )
    named = {
        "The feed has open alerts on": [
            subject_of(own.key) for own in still_open if cause_of(own) == "pipeline"
        ]
        * (diagnosis.state != "pipeline_fault"),
        "The latest window breaches the limit on": [
            METRICS[own.key.metric].title for own in still_open if own.kind == "limit"
        ],
        "Fairness alerts are open for": [
            f"{own.key.field} {category(own.key.group)}" for own in still_open if own.kind == "fairness"
        ],
    }
    for words, names in named.items():
        if distinct := list(dict.fromkeys(names)):
            evidence += f" {words} {listing(distinct, _NAMED)}."
    if not changes:
        return Words(f"{kind}, and no open alert.", evidence, diagnosis.next_step)
    link, since = "but" if diagnosis.state == "no_drift" else "with", min(own.began_ms for own in changes)
    headline = f"{kind}, {link} {counted(len(changes), 'open change')} since {moment_name(plan, since)}."
    # The verdict must not advise against the change that is listed first under it.
    is_of_drift = diagnosis.state not in ("no_drift", "undecided") and changes[0].cause != "pipeline"
    return Words(headline, evidence, diagnosis.next_step if is_of_drift else changes[0].next_step)


def _without_events(snapshot: Snapshot | Unplanned) -> Words:
    tally, topics = snapshot.tally, " or ".join(snapshot.config.topics)
    for reason, count in tally.refused.most_common(1):
        cause = f"{counted(count, 'message')} of {topics} could not be used: {REFUSALS[reason]}."
        return Words("Every event is being refused.", cause, "Mend the producer, or the model's config.")
    for reason, count in tally.skipped.most_common(1):
        cause = f"{counted(count, 'message')} of {topics} did not count: {SKIPS[reason]}."
        return Words(
            "No event so far is this model's.", cause, "Unless its events are rare, check its config."
        )
    step = "Check the topic's name, and that the model is sending events."
    return Words(
        "No event has come yet.", f"Nothing has been read from {topics}, so nothing is watched.", step
    )


def _not_judged(status: Status, snapshot: Snapshot, now_ms: int) -> Words:
    judged = f"Judged up to {when(snapshot.judged_to_ms)}." if snapshot.newest else ""
    if status == "learning":
        read = f"{counted(snapshot.tally.events, 'event')} read so far."
        return Words("Learning: no window has been judged yet.", read, "Wait for the first window to close.")
    if status == "catching_up":
        step = "Wait for the monitor to reach the end of the topic."
        return Words("Catching up: this is not the present yet.", f"{STATUSES[status]}. {judged}", step)
    if snapshot.is_ahead:
        return Words(
            "Stale: events are dated in the future.",
            f"A window is judged only once its time has come. {judged}",
            "Mend the producer's clock, or set the model's timezone if its times have no offset.",
        )
    cause, step = "The next window is overdue.", _CHECK_THE_FEED
    if snapshot.is_cut_off(now_ms):
        cause = f"Kafka has not answered since {when(snapshot.read_at_ms // 1000 * 1000)}."
        step = "Check that the broker is running, and read driftgauge's log."
    return Words(
        "Stale: this model is not being watched.", f"{cause} {judged} What follows may be out of date.", step
    )

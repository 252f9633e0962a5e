"""All that is inferred about one model, from a file or from a topic's newest messages."""

from dataclasses import dataclass, field, replace

import numpy as np

from detectors.arrays import Ints, Mask
from stream.config.parts import is_of_record
from stream.config.values import WindowSize
from stream.errors import InputError
from stream.events.casts import among
from stream.events.times import EARLIEST_MS, to_times
from stream.onboarding.inference import timing
from stream.onboarding.inference.envelopes import Envelope
from stream.onboarding.inference.features import Features, choose_features
from stream.onboarding.inference.layouts import Layout
from stream.onboarding.inference.polarity import Polarity, find_polarity
from stream.onboarding.inference.profile import Profile
from stream.onboarding.inference.roles import Roles, find_roles
from stream.onboarding.inference.sample import Sample
from stream.onboarding.inference.topic_sample import TopicSample


@dataclass
class Draft:
    """The guesses from which a model's config is written, with notes for the user."""

    roles: Roles
    timing: timing.Timing
    features: Features
    polarity: Polarity | None
    envelope: Envelope = field(default_factory=Envelope)
    layout: Layout = field(default_factory=Layout)
    grace: str | None = None
    notes: list[str] = field(default_factory=list)


def draft_from_sample(sample: Sample, now_ms: int) -> Draft:
    """Infers a model from a file's rows. Windows count rows if its times cannot be used."""
    profiles = sample.profiles()
    roles, pace, notes = find_roles(profiles), None, []
    if (time := roles.fields.get("timestamp")) and time.times_ms is not None:
        dated = _usable(time.times_ms, now_ms)
        if dated.sum() >= timing.FEWEST_ROWS:
            pace = timing.for_history(time.times_ms[dated], sample.rows / len(sample))
        if pace:
            pace = _for_all_rows(pace, dated)
        else:
            notes.append(
                "The times are too few or too close together to cut into windows, so rows are counted."
            )
    elif unclear := [column for column in profiles if column.kind == "time" and column.times_ms is None]:
        notes.append(
            f"The dates in {unclear[0].path} could be day first or month first, so rows are counted instead. "
            'To use them, set a window such as 1d and fields.timestamp: {from: NAME, format: "%d/%m/%Y"}.'
        )
    return replace(
        _draft(profiles, roles, pace or timing.for_rows(sample.rows, len(sample)), notes),
        layout=sample.layout,
    )


def draft_from_messages(sample: TopicSample, now_ms: int) -> Draft:
    """Infers a model from a topic's newest messages, with their envelope and a grace."""
    columns, envelope = sample.columns, sample.envelope
    inside = {path: values for path, values in columns.items() if path.startswith(envelope.prefix)}
    profiles = [
        Profile(path, values, dotted=sample.dotted)
        for path, values in inside.items()
        if not is_of_record(path)
    ]
    # Only a feature can be given a decimal_scale.
    roles, notes = find_roles([column for column in profiles if column.path not in envelope.scales]), []
    # A message is read alone, so its date must be in a spelling that needs no others to settle it.
    if (time := roles.fields.get("timestamp")) and _usable(to_times(time.values, "UTC"), now_ms).mean() < 0.5:
        notes.append(f"{time.path} is not ISO 8601 or an epoch. To use it, give fields.timestamp a format.")
        del roles.fields["timestamp"]
    for role, path in envelope.spare.items():
        if role not in roles.fields and path in columns:
            roles.fields[role] = Profile(path, columns[path])
    time = roles.fields.get("timestamp")
    times_ms = to_times(time.values, "UTC") if time else sample.record_times_ms
    dated = _usable(times_ms, now_ms)
    if not dated.any():
        raise InputError(
            "none of its newest messages has a time that can be used. Check the producer's clock."
        )
    # Record times of a backfill are minutes apart, and say nothing of the history.
    is_history = sample.is_everything and time and dated.sum() >= timing.FEWEST_ROWS
    pace = (is_history and timing.for_history(times_ms[dated], 1)) or timing.for_live(times_ms[dated])
    grace = timing.grace_for(timing.disorder_ms(times_ms[dated], sample.partitions[dated]))
    return replace(
        _draft(profiles, roles, _for_all_rows(pace, dated), notes),
        envelope=envelope,
        layout=sample.layout,
        grace=grace,
    )


def _draft(profiles: list[Profile], roles: Roles, pace: timing.Timing, notes: list[str]) -> Draft:
    reference = pace.in_reference
    outputs = [column for role, column in roles.fields.items() if role in ("score", "decision")]
    outputs += roles.scores.values()
    if unusable := [column for column in outputs if not column.is_usable_in(reference)]:
        kept = {role: column for role, column in roles.fields.items() if role in ("id", "timestamp")}
        usable = [column for column in profiles if column not in unusable and column.kind != "time"]
        roles = find_roles(usable)
        roles.fields |= kept
    polarity = find_polarity(roles.fields) if roles.task == "binary" and "label" in roles.fields else None
    if roles.is_label_guessed:
        path = roles.fields["label"].path
        notes.append(f"{path} is taken for the label, since its values are what the model predicts.")
    decisions = polarity.decisions if polarity else []
    if decisions and not among(roles.fields["decision"].categories, decisions)[reference].any():
        label, polarity = roles.fields.pop("label"), None
        profiles = [column for column in profiles if column is not label]
        notes.append(
            f"The label, {label.path}, is left out: no decision in the reference period is {decisions[0]}. "
            "Lengthen the reference, and add fields.label."
        )
    window_ms = 0 if WindowSize.parse(pace.window).unit == "rows" else timing.length_ms(pace.window)
    features = choose_features(profiles, roles, window_ms, reference)
    if not features.watched and not roles.fields.keys() & {"score", "decision"}:
        reasons = "; ".join(f"{path}: {why}" for path, why in list(features.left_out.items())[:5])
        raise InputError(f"it has no column of numbers or categories to watch ({reasons}). Add one.")
    return Draft(roles, pace, features, polarity, notes=notes)


def _usable(times_ms: Ints, now_ms: int) -> Mask:
    return np.asarray((times_ms >= EARLIEST_MS) & (times_ms <= now_ms + timing.length_ms("1d")))


def _for_all_rows(pace: timing.Timing, dated: Mask) -> timing.Timing:
    in_reference = dated.copy()
    in_reference[dated] = pace.in_reference
    return pace._replace(in_reference=in_reference)

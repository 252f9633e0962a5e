"""Whether a sample of events holds what the config says that it does."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.errors import ConfigError, InputError, suggest
from stream.events.batch import REFUSALS, Events
from stream.events.identity import NO_ID
from stream.events.nested import lengths
from stream.onboarding.check.remarks import Remark, problem, warning
from stream.onboarding.inference.polarity import inverted_auc
from stream.plan.fields.base import INVALID, MISSING, Field
from stream.plan.labelling import read_labels
from stream.plan.plan import Plan
from stream.wording import percent

_MAX_SHARE_ASTRAY = 0.5  # of events in unseen categories, or far outside the reference
_MAX_SHARE_LOST = 0.2  # of records refused, or of values missing beyond the reference's share


def refusals(counts: Mapping[str, int], records: int, places: Mapping[str, str]) -> Iterator[Remark]:
    """A remark for each reason that records are refused for: a problem if they are many."""
    for reason, count in counts.items():
        if count and reason in REFUSALS:
            place = places.get(reason, "")
            text = f"{count:,} of {records:,} are refused as {reason}{place}: {REFUSALS[reason]}."
            yield problem(InputError(text)) if count > _MAX_SHARE_LOST * records else warning(text)


def missing_fields(
    columns: Sequence[Column], events: Events, paths: Callable[[], Sequence[str]], plan: Plan | None = None
) -> Iterator[Remark]:
    """Remarks on absent or unreadable fields. `paths` gives those that the events do have, if known."""
    for column in columns:
        if column.type == "time" or column.vector:  # a time's failures are refusals
            continue
        present, invalid = _present_and_invalid(column, events)
        if not present and not invalid:
            others = paths()
            near = [path for path in others if path.lower().endswith(f".{column.path.lower()}")]
            hint = suggest(near[0] if near else column.path, others) if others else "Check its name."
            hint = "It is always null: check the producer." if column.path in others else hint
            text = f'{column.key}: none of the {len(events):,} events has "{column.path}". {hint}'
            yield problem(InputError(text)) if column.required else warning(text)
        elif invalid:
            text = (
                f"{column.key}: {invalid:,} of {len(events):,} values are not numbers. "
                "Mend the producer, or make it categorical; for Kafka Connect's decimals, set decimal_scale."
            )
            yield problem(InputError(text)) if invalid > present else warning(text)
        elif plan and column in plan.config.watched:
            yield from _against_reference(column, plan, plan.by_name[column.name], events)


def _present_and_invalid(column: Column, events: Events) -> tuple[int, int]:
    if column.type == "id":
        return (0 if events.ids is None else int(np.sum(events.ids != NO_ID))), 0
    if column.type in ("vector", "text"):
        return int(np.count_nonzero(lengths(events.vectors[column.name]))), 0
    by_name = events.numbers if column.type == "numeric" else events.categories
    values = events.labels if column.role == "label" else by_name[column.name]
    if isinstance(values, np.ndarray):
        return int(np.isfinite(values).sum()), int(np.isinf(values).sum())
    return (sum(values.counts().values()) if values else 0), 0


def _against_reference(column: Column, plan: Plan, field: Field, events: Events) -> Iterator[Remark]:
    """Only what is too large for drift, and more likely a difference of spelling or of units."""
    before = plan.counts(plan.reference, field.name)
    before, now = before / before.sum(), np.bincount(field.codes(events), minlength=len(before)) / len(events)
    if now[MISSING] > before[MISSING] + _MAX_SHARE_LOST:
        yield warning(
            f"{column.key}: missing in {percent(now[MISSING])} of the events, and "
            f"{percent(before[MISSING])} of the reference. Check the producer."
        )
    elif now[INVALID] > before[INVALID] + _MAX_SHARE_LOST:
        cause = f"{percent(now[INVALID])} of the values are not vectors like the reference's"
        yield problem(InputError(f"{column.key}: {cause}. Check their length."))
    elif field.unseen is not None and now[field.unseen] > _MAX_SHARE_ASTRAY:
        yield warning(
            f"{column.key}: {percent(now[field.unseen])} of the events are in categories that the reference "
            "lacks. Check that both spell them alike."
        )
    elif (far := now[field.far_codes].sum()) > before[field.far_codes].sum() + _MAX_SHARE_ASTRAY:
        yield warning(
            f"{column.key}: {percent(far)} of the events lie far outside the reference. "
            "Check that both use the same units."
        )


def repeated_ids(events: Events) -> Iterator[Remark]:
    """Warns if events share an id, since a later label joins only one of them."""
    ids = np.empty(0) if events.ids is None else events.ids[events.ids != NO_ID]
    if repeats := len(ids) - len(np.unique(ids)):
        yield warning(
            f"fields.id: {repeats:,} of {len(ids):,} events repeat an id. Each counts in the figures, but a "
            "later label joins only one. Name a field that is unique to a decision, or filter with where."
        )


def inverted_score(model: ModelConfig, events: Events, source: str) -> Iterator[Remark]:
    """A problem if the labels show that a binary model's score points the other way."""
    if model.task != "binary" or not model.fields.score:
        return
    scores = events.numbers["score"] * (-1 if model.score_is_inverted else 1)
    if (area := inverted_auc(scores, read_labels(model, model.fields.label, events))) is not None:
        other = "positive" if model.score_is_inverted else "negative"
        cause = f"fields.score: it is inverted, with an AUC of {area:.2f} in {source}."
        yield problem(ConfigError(f"{cause} Set higher: {other}, or check fields.label.positive."))

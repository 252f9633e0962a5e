"""A model's references, in plain text."""

from collections.abc import Iterator, Sequence

import numpy as np

from stream.events.times import EARLIEST_MS
from stream.metrics.catalogue import subject_of
from stream.metrics.keys import Key
from stream.plan.fields.base import ABSENT, VALUES
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.wording import counted, percent, when


def reference_lines(name: str, plans: Sequence[tuple[int, Plan]]) -> Iterator[str]:
    """`plans` holds when each starts, newest first."""
    if not plans:
        yield f"{name}: its reference is still being gathered."
        return
    (_, plan), width = plans[0], max(len(field.name) for field in plans[0][1].fields)
    yield f"{name}: {_stamp(*plans[0])}"
    for field in plan.fields:
        counts, total = plan.counts(plan.reference, field.name), plan.layout.sums.get(field.name)
        missing = counts[ABSENT].sum() / plan.reference[EVENTS]
        mean = np.nan if total is None else plan.reference[total] / counts[VALUES].sum()
        line = f"  {field.name:<{width}}  {field.outline(counts[VALUES], mean)}"
        yield f"{line}; {percent(missing)} missing" if missing else line
    if plan.has_label_baseline:
        yield "  It has labels."
    elif plan.labelling:
        yield "  Its labels will be the first mature windows'."
    if subjects := [subject_of(Key(*change.keys[0])) for change in plan.accepted]:
        yield f"  Watched from an accepted level: {', '.join(subjects)}."
    for earlier in plans[1:]:
        yield f"Before that: {_stamp(*earlier)}"


def _stamp(starts_ms: int, plan: Plan) -> str:
    applies = "from the first window" if starts_ms == EARLIEST_MS else f"for windows from {when(starts_ms)}"
    rows = counted(int(plan.reference[EVENTS]), "row")
    return f"{rows} of {plan.origin}, fitted {when(plan.fitted_at_ms)}, {applies}."

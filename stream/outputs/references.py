"""A model's references, in plain text."""

from collections.abc import Iterator, Sequence

import numpy as np

from stream.events.times import EARLIEST_MS
from stream.monitor.catalogue import Key
from stream.monitor.wording import bin_labels, counted, number, percent, short_spelling, when
from stream.windows.binning import Bins, is_just_above
from stream.windows.layout import EVENTS
from stream.windows.plan import Plan


def reference_lines(name: str, plans: Sequence[tuple[int, Plan]]) -> Iterator[str]:
    """`plans` holds when each starts, newest first."""
    if not plans:
        yield f"{name}: its reference is still being gathered."
        return
    (_, plan), width = plans[0], max(len(bins.name) for bins in plans[0][1].fields)
    yield f"{name}: {_stamp(*plans[0])}"
    for bins in plan.fields:
        missing = plan.counts(plan.reference, bins.name)[-2:].sum() / plan.reference[EVENTS]
        yield f"  {bins.name:<{width}}  {_shape(plan, bins)}" + (
            f"; {percent(missing)} missing" if missing else ""
        )
    if plan.labelling:
        yield (
            "  It has labels."
            if plan.has_label_baseline
            else "  Its labels will be the first mature windows'."
        )
    if subjects := [Key(*each.keys[0]).subject for each in plan.accepted]:
        yield f"  Watched from an accepted level: {', '.join(subjects)}."
    for earlier in plans[1:]:
        yield f"Before that: {_stamp(*earlier)}"


def _stamp(starts_ms: int, plan: Plan) -> str:
    applies = "from the first window" if starts_ms == EARLIEST_MS else f"for windows from {when(starts_ms)}"
    rows = counted(int(plan.reference[EVENTS]), "row")
    return f"{rows} of {plan.origin}, fitted {when(plan.fitted_at_ms)}, {applies}."


def _shape(plan: Plan, bins: Bins) -> str:
    counts = plan.counts(plan.reference, bins.name)[:-2]
    if bins.type == "numeric":
        mean = plan.reference[plan.layout.sums[bins.name]] / counts.sum()
        cuts = np.compress(~is_just_above(bins.psi_edges), bins.psi_edges)
        return f"mean {number(mean)}; PSI bins cut at {', '.join(map(short_spelling(bins.psi_edges), cuts))}"
    commonest = zip(bin_labels(bins), counts[: min(5, bins.unseen)] / counts.sum(), strict=False)
    listed = ", ".join(f"{label} {percent(share)}" for label, share in commonest)
    return f"{len(bins.categories):,} categories: {listed}"

"""Which figures are withheld, so that no person's decision or label can be read off or worked out."""

import numpy as np

from detectors.arrays import Floats, Ints, Mask, ratio
from stream.metrics.rates import FEWEST_EVENTS, STRAY_SHARE
from stream.plan.groups import Attribute
from stream.plan.plan import Plan


def with_cover(events: Floats, is_withheld: Mask) -> Mask:
    """Along the last axis, whose total is shown. Where those withheld are one, or so few that the total
    less the others would reveal them, the smallest of the others is withheld too.

    >>> with_cover(np.array([90.0, 30, 2]), np.array([False, False, True])).tolist()
    [False, True, True]
    """
    hidden = np.sum(events * is_withheld, axis=-1, keepdims=True)
    is_alone = np.count_nonzero(events * is_withheld, axis=-1, keepdims=True) == 1
    smallest = np.argmin(np.where(is_withheld, np.inf, events), axis=-1, keepdims=True)
    is_exposed = (hidden > 0) & ((hidden < FEWEST_EVENTS) | is_alone)
    return np.asarray(is_withheld | (is_exposed & (np.arange(events.shape[-1]) == smallest)))


def hits_to_show(plan: Plan, attribute: Attribute, hits: Floats, events: Floats, is_public: bool) -> Floats:
    """By window and group, with NaN for those withheld. In public, a small group has cover in every total.

    A few strays in `other` and `unknown` must not cost a real group its figures. So where they weigh
    next to nothing, the largest group's rate takes them in, and subtraction gives only that rate.
    """
    is_few = events < FEWEST_EVENTS
    if not is_public:
        return np.where(is_few, np.nan, hits)
    is_stray = is_few & (np.arange(events.shape[1]) >= len(attribute.named))
    strays, stray_hits = (np.sum(counts * is_stray, axis=1, keepdims=True) for counts in (events, hits))
    takes_in = np.arange(events.shape[1]) == events.argmax(axis=1, keepdims=True)
    takes_in &= (strays > 0) & (strays <= STRAY_SHARE * events) & (not attribute.parts)
    shown = np.where(takes_in, events * ratio(hits + stray_hits, events + strays), hits)
    events = np.where(takes_in.any(axis=1, keepdims=True) & is_stray, 0, events)
    if attribute.parts:  # a stray here may have a group in one of the parts, and in its total
        is_few |= (strays > 0) & (strays < FEWEST_EVENTS)
    return np.where(_withheld(plan, attribute, events, is_few), np.nan, shown)


def _withheld(plan: Plan, attribute: Attribute, events: Floats, is_withheld: Mask) -> Mask:
    while True:
        covered = with_cover(events, is_withheld)
        for groups in _margins(plan, attribute):
            covered[:, groups] = with_cover(events[:, groups], covered[:, groups])
        if np.array_equal(covered, is_withheld):
            return is_withheld
        is_withheld = covered


def _margins(plan: Plan, attribute: Attribute) -> list[Ints]:
    """For each part of an intersection, the groups that add up to each of the part's own."""
    groups = {other.name: len(other.named) for other in plan.attributes}
    sizes = [groups[part] for part in attribute.parts]
    table = np.arange(np.prod(sizes, dtype=int)).reshape(sizes)
    return [np.moveaxis(table, axis, 0).reshape(size, -1) for axis, size in enumerate(sizes)]

"""Which figures are withheld, so that no person's decision or label can be read off or worked out."""

import numpy as np

from detectors.arrays import Floats, Ints, Mask
from stream.metrics.rates import FEWEST_EVENTS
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


def withheld_groups(plan: Plan, attribute: Attribute, events: Floats, is_public: bool) -> Mask:
    """By window and group. In public, a small named group has cover in every total that it is part of."""
    is_withheld = events < FEWEST_EVENTS
    if not is_public:
        return is_withheld
    named = len(attribute.named)
    # `other` and `unknown` name nobody, and a stray in them must not cost a real group its figures.
    is_exposed = np.any(is_withheld[:, :named] & (events[:, :named] > 0), axis=1, keepdims=True)
    while True:
        covered = np.where(is_exposed, with_cover(events, is_withheld), is_withheld)
        for groups in _margins(plan, attribute):
            covered[:, groups] = with_cover(events[:, groups], covered[:, groups])
        if np.array_equal(covered, is_withheld):
            return is_withheld
        is_withheld = covered


def _margins(plan: Plan, attribute: Attribute) -> list[Ints]:
    """For each part of an intersection, the groups that add up to each of the part's own."""
    sizes = [len(each.named) for part in attribute.parts for each in plan.attributes if each.name == part]
    table = np.arange(np.prod(sizes, dtype=int)).reshape(sizes)
    return [np.moveaxis(table, axis, 0).reshape(size, -1) for axis, size in enumerate(sizes)]

"""How events fall into the groups of a protected attribute, or of an intersection of several."""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise, product
from math import prod

import numpy as np
import pyarrow as pa

from detectors.arrays import Ints
from detectors.bins import bin_codes, in_order, thresholds
from stream.config.model import ModelConfig
from stream.config.parts import Group
from stream.errors import ConfigError, suggest
from stream.events.batch import Events
from stream.events.casts import category_names, with_twins
from stream.plan.fields.base import Stored

MAX_GROUPS = 200
OTHER = "other"
UNKNOWN = "unknown"
JOINER = " & "


class Attribute(Stored):
    """A protected attribute or an intersection, with the groups that the reference or its cuts give."""

    name: str
    named: list[str]
    """The groups that can be compared against. `other` and `unknown` follow them."""
    baseline: int | None = None
    """The group that the config names."""
    cuts: list[float] = []
    thresholds: list[float] = []
    """Where values are cut, if not exactly at `cuts`."""
    parts: list[str] = []
    """For an intersection, the attributes that it crosses."""

    @cached_property
    def groups(self) -> list[str]:
        """Every group's name, by code."""
        return [*self.named, OTHER if OTHER not in self.named else f"{OTHER} (new)", UNKNOWN]

    @cached_property
    def _known(self) -> pa.Array:
        return pa.array([*self.named, UNKNOWN], pa.string())

    def codes(self, events: Events) -> Ints:
        """Each event's position in `groups`. Intersections need `group_codes`."""
        other, unknown = len(self.named), len(self.named) + 1
        if self.cuts:  # a missing value's code is that of `other`, and an invalid one's that of `unknown`
            codes = bin_codes(events.numbers[self.name], np.array(self.thresholds or self.cuts))
            return np.asarray(codes + (codes == other))
        values = events.categories[self.name]
        positions = values.positions(self._known, unseen=-1, missing=other)
        by_label = np.select([positions < 0, positions == other], [other, unknown], positions)
        return by_label.astype(np.uint8).take(values.indices)


def group_codes(attributes: list[Attribute], events: Events) -> dict[str, Ints]:
    """Each event's group, by attribute. An intersection must come after its parts."""
    codes: dict[str, Ints] = {}
    by_name = {attribute.name: attribute for attribute in attributes}
    for attribute in attributes:
        parts = [by_name[name] for name in attribute.parts]
        codes[attribute.name] = _crossed(parts, codes) if parts else attribute.codes(events)
    return codes


def _crossed(parts: list[Attribute], codes: Mapping[str, Ints]) -> Ints:
    """Unknown in any part is unknown in the intersection; failing that, the same for other."""
    sizes = [len(part.named) for part in parts]
    every = np.indices([size + 2 for size in sizes])
    beyond = np.max([indices - size for indices, size in zip(every, sizes, strict=True)], axis=0)
    table = np.where(beyond < 0, np.ravel_multi_index(tuple(every), sizes, mode="clip"), prod(sizes) + beyond)
    return np.asarray(table.astype(np.uint8)[tuple(codes[part.name] for part in parts)])


def fit_attributes(model: ModelConfig, reference: Events) -> list[Attribute]:
    """The config's attributes, then its intersections. Raises ConfigError for one that is unusable."""
    plain = {name: _fit(name, group, reference) for name, group in model.groups.items()}
    return [*plain.values(), *(_intersect([plain[name] for name in names]) for names in model.intersections)]


def _fit(name: str, group: Group, reference: Events) -> Attribute:
    if group.cuts:
        cuts = [f"{cut:.15g}" for cut in group.cuts]
        named = [f"<{cuts[0]}", *(f"{low}-{high}" for low, high in pairwise(cuts)), f">={cuts[-1]}"]
        is_empty = not np.isfinite(reference.numbers[name]).any()
    else:
        named = sorted(set(reference.categories[name].counts()) - {UNKNOWN})
        is_empty = not named
    if is_empty:
        raise ConfigError(f"groups.{name}: the reference has no value for it. Check the name.")
    if len(named) > MAX_GROUPS:
        raise ConfigError(
            f"groups.{name}: the reference has {len(named):,} groups, and the limit is {MAX_GROUPS}. "
            "If it is a number, give it cuts, as in {cuts: [30]}."
        )
    baseline = _baseline(name, group, named)
    if not group.cuts:
        return Attribute(name=name, named=named, baseline=baseline)
    cut_at = thresholds(np.array(group.cuts), in_order(reference.numbers[name])).tolist()
    return Attribute(name=name, named=named, baseline=baseline, cuts=[*group.cuts], thresholds=cut_at)


def _baseline(name: str, group: Group, named: list[str]) -> int | None:
    given = group.baseline
    if not (wanted := given and (given.replace(" ", "") if group.cuts else category_names([given])[0])):
        return None
    for spelling in with_twins([wanted]):
        if spelling in named:
            return named.index(spelling)
    raise ConfigError(f'groups.{name}.baseline: there is no group "{wanted}". {suggest(wanted, named)}')


def _intersect(parts: list[Attribute]) -> Attribute:
    name, sizes = JOINER.join(part.name for part in parts), [len(part.named) for part in parts]
    if prod(sizes) > MAX_GROUPS:
        raise ConfigError(f"intersections: {name} has {prod(sizes):,} groups. The limit is {MAX_GROUPS}.")
    baselines = [part.baseline for part in parts if part.baseline is not None]
    return Attribute(
        name=name,
        named=[JOINER.join(groups) for groups in product(*(part.named for part in parts))],
        baseline=int(np.ravel_multi_index(baselines, sizes)) if len(baselines) == len(parts) else None,
        parts=[part.name for part in parts],
    )

"""A new plan with the reference of the old one. An edit touches only what it names."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import numpy as np

from detectors.arrays import Floats
from stream.alerts.continuing import continued
from stream.config.edits import refitted
from stream.config.model import ModelConfig
from stream.errors import ConfigError
from stream.events.batch import Events
from stream.metrics.catalogue import relaid, summariser_for, with_every_part
from stream.metrics.keys import Key
from stream.pipeline.training import Trained, studied, with_reference
from stream.plan.fields import StoredField
from stream.plan.fit import fit_field, fit_plan
from stream.plan.groups import JOINER
from stream.plan.layout import EVENTS
from stream.plan.period import sample_limit
from stream.plan.plan import Accepted, Plan, storable

_STAMPS = ("origin", "fitted_at_ms", "source_file", "quiet_ms", "reference_span_ms")
_OF_ALL = frozenset(("where", "task"))  # edits of these touch every field
_LEAST_OF_A_PERIOD = 0.99  # of its rows: sampling and late events make a second reading differ a little


def edited(old: Trained, old_id: int, config: ModelConfig, rows: Events | None) -> Trained:
    """`rows` are the reference's own. They are needed only if the edit has something to fit."""
    before, touched = old.alert_set.plan, set(refitted(old.alert_set.plan.config, config))
    is_of_all = not _OF_ALL.isdisjoint(touched)
    stored = {field.name: field for field in before.fields}
    kept = {
        column.name: stored[column.name]
        for column in config.watched
        if not is_of_all
        and column.key not in touched
        and not (column.role == "decision" and "favourable" in touched)
        if not (column.role == "score" and "labels" in touched)
    }
    apart = [name for name in before.refitted if name in kept]
    if rows is None:
        plan, sample = _without_rows(before, config, list(kept.values()), kept), None
    else:
        bare = _narrowed(
            fit_plan(config, rows, kept), {column.name for column in config.watched} - set(apart)
        )
        plan, sample = with_reference(bare, rows)
        is_same_target = touched.isdisjoint(
            ("where", "task", "labels", "favourable", "fields.score", "fields.decision")
        )
        if before.has_label_baseline and plan.labelling and not plan.has_label_baseline and is_same_target:
            # The baseline was learnt from the stream, and the rows cannot give it back.
            plan = with_reference(bare.replace(labelling=_narrowed(before, kept).labelling), rows)[0]
            reference = np.where(
                plan.layout.of_labels, relaid(before.reference, before, plan), plan.reference
            )
            plan = plan.replace(reference_summary=storable(reference))
        plan = _with_counts(plan, relaid(before.reference, before, plan), apart)
    accepted = carried_acceptances(before, plan, touched)
    stamps = {name: getattr(before, name) for name in _STAMPS}
    plan = plan.replace(accepted=accepted, refitted=apart, edit_of=before.edit_of or old_id, **stamps)
    return _continuing(old, studied(plan, rows, sample))


def with_new_bins(old: Trained, old_id: int, name: str, keys: Sequence[Key], since: Events) -> Trained:
    """For a field that has left its range: the events since then become its reference and baseline.

    It leaves joint drift and the concept check until the next reference has it beside the others again.
    """
    before = old.alert_set.plan
    column = next(column for column in before.config.watched if column.name == name)
    fields = [
        fit_field(before.config, column, since) if field.name == name else field for field in before.fields
    ]
    plan = _without_rows(before, before.config, fields, before.by_name.keys() - {name})
    summary = summariser_for(plan).whole(since).summary
    plan = _with_counts(plan, summary * plan.reference[EVENTS] / summary[EVENTS], [name])
    own = [key for key in keys if key.field == name]
    accepted = [
        *without_keys(carried_acceptances(before, plan, ()), own),
        Accepted(keys=[key[:3] for key in own], summary=storable(summary)),
    ]
    plan = plan.replace(
        accepted=accepted, refitted=[*before.refitted, name], edit_of=before.edit_of or old_id
    )
    return _continuing(old, studied(plan))


def with_acceptance(later: Trained, earlier: Plan, change: Accepted) -> Trained:
    """An edit's plan, with a change that has since been accepted in an earlier one."""
    plan = later.alert_set.plan
    touched = refitted(earlier.config, plan.config)
    carried = carried_acceptances(earlier.replace(accepted=[change]), plan, touched)
    others = without_keys(plan.accepted, [Key(*key) for own in carried for key in own.keys])
    return _continuing(later, studied(plan.replace(accepted=[*others, *carried])))


def is_reference_of(plan: Plan, rows: Events, config: ModelConfig) -> bool:
    """Whether those rows, read under that config, are the ones that the plan was fitted to."""
    if plan.quiet_ms:
        first_ms, enough = (
            (plan.reference_span_ms or plan.quiet_ms)[0],
            _LEAST_OF_A_PERIOD * plan.reference[EVENTS],
        )
        if config.where != plan.config.where:
            return bool(rows.times_ms.min() < plan.tumbling.at(first_ms).end_ms)
        return bool(len(rows) >= min(enough, _LEAST_OF_A_PERIOD * sample_limit(config)))
    fields = [field for field in plan.fields if field.name not in plan.refitted]
    return len(rows) == plan.reference[EVENTS] and all(
        np.array_equal(
            np.bincount(field.codes(rows), minlength=field.value_bins + 2),
            plan.counts(plan.reference, field.name),
        )
        for field in fields
    )


def carried_acceptances(old: Plan, new: Plan, touched: Collection[str]) -> list[Accepted]:
    """The old plan's accepted changes, of the fields and groups that the new one has unchanged."""
    if not _OF_ALL.isdisjoint(touched):
        return []

    def holds(key: Key) -> bool:
        same = (
            old.by_name.get(key.field) == new.by_name.get(key.field) and f"groups.{key.field}" not in touched
        )
        return same and (bool(key.field and not key.group) or not {"favourable", "labels"} & {*touched})

    return [
        Accepted(
            keys=keys,
            summary=storable(
                relaid(summary, old, new, new.reference * summary[EVENTS] / new.reference[EVENTS])
            ),
        )
        for accepted in old.accepted
        if (keys := [key for key in accepted.keys if holds(Key(*key))])
        for summary in [np.array(accepted.summary)]
    ]


def without_keys(accepted: Iterable[Accepted], keys: Collection[Key]) -> list[Accepted]:
    """The accepted changes of other alerts than those."""
    return [
        Accepted(keys=others, summary=earlier.summary)
        for earlier in accepted
        if (others := [key for key in earlier.keys if Key(*key) not in keys])
    ]


def _without_rows(
    old: Plan, config: ModelConfig, fields: list[StoredField], together: Collection[str]
) -> Plan:
    names = {*config.groups, *(JOINER.join(parts) for parts in config.intersections)}
    plan = _narrowed(old, together).replace(
        config=config,
        fields=fields,
        attributes=[attribute for attribute in old.attributes if attribute.name in names],
        slices=[own for own in old.slices if own[0] in together or own[0][1:-1] in names],
        part_sizes={},
        reference_windows={},
    )
    plan = with_every_part(plan if config.has_labels else plan.replace(labelling=None))
    return plan.replace(reference_summary=storable(relaid(old.reference, old, plan)))


def _narrowed(plan: Plan, together: Collection[str]) -> Plan:
    """With only those fields in what sets several against each other."""
    ranks = {name: by_code for name, by_code in plan.centred_ranks.items() if name in together}
    pairs = zip(combinations(plan.centred_ranks, 2), plan.product_variances, strict=True)
    variances = [variance for pair, variance in pairs if ranks.keys() >= set(pair)]
    if labelling := plan.labelling:
        is_whole = labelling.outcome and labelling.outcome.reach.keys() <= set(together)
        axes = [axis for axis in labelling.axes if axis.field in together]
        labelling = labelling.model_copy(
            update={"axes": axes, "outcome": labelling.outcome if is_whole else None}
        )
    if labelling and not labelling.axes:
        raise ConfigError(
            "features: labels need a score, a decision or a feature of the reference to be set against."
        )
    return plan.replace(
        centred_ranks=ranks if variances else {},
        product_variances=variances,
        labelling=labelling,
        surrogate=plan.surrogate and plan.surrogate.of_fields(together),
        rare_pairs=[pair for pair in plan.rare_pairs if set(pair.fields) <= set(together)],
        slices=[own for own in plan.slices if own[0] in together or own[0] not in plan.by_name],
    )


def _with_counts(plan: Plan, summary: Floats, names: Iterable[str]) -> Plan:
    """With those fields' part of the reference taken from the summary."""
    reference = plan.reference.copy()
    for name in names:
        for where in (plan.layout.counts[name], plan.layout.sums[name]):
            reference[where] = summary[where]
    return plan.replace(reference_summary=storable(reference))


def _continuing(old: Trained, new: Trained) -> Trained:
    return Trained(
        new.alert_set,
        continued(old.alert_set, old.decision_state, new.alert_set, new.decision_state, on_labels=False),
        continued(old.alert_set, old.label_state, new.alert_set, new.label_state, on_labels=True),
    )

"""What commands do to a stored model, also while the service runs."""

from collections.abc import Callable, Mapping
from contextlib import closing

from stream.alerts.alert_set import AlertSet
from stream.alerts.continuing import restarted
from stream.alerts.incidents import Incident
from stream.clock import Clock
from stream.config.edits import refitted, with_timing_of
from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.config.values import DAY_MS
from stream.errors import ConfigError
from stream.metrics.keys import Key
from stream.moments import moment
from stream.pipeline.accept import accept, affected, close_accepted, has_left_its_range
from stream.pipeline.editing import carried_acceptances, with_new_bins, without_keys
from stream.pipeline.fold import Fold
from stream.pipeline.training import Trained
from stream.pipeline.transaction import JUDGES
from stream.service.lane import of_topic
from stream.service.warmup import past_period
from stream.sources.kafka.interface import Broker, Wanted, partitions_of
from stream.store.database import Store
from stream.store.transaction import Reprocessing, SqlTransaction
from stream.windows.watermark import Partition
from stream.wording import when


def accept_change(
    config: Config,
    name: str,
    store: Store,
    incident_id: int,
    note: str,
    broker: Callable[[], Broker],
    clock: Clock,
) -> list[Incident]:
    """Returns the incidents that it closed; none if the model has no such incident.

    A field that has left its range gets new bins, from the events that the topic holds since the change.
    """
    with store.write(name) as transaction:
        if not (incident := next((own for own in transaction.incidents() if own.id == incident_id), None)):
            return []
        if not (span := has_left_its_range(transaction, incident)):
            closed = accept(transaction, incident, note)
            _carry_forward(transaction)
            return closed
        plan_id, old = transaction.plan_id, transaction.trained()
    assert old and plan_id
    plan, field = old.alert_set.plan, incident.key.field
    if plan.labelling and field not in plan.config.features:
        raise ConfigError(
            f"{field} has left the reference's range, and every figure from labels rests on it. Use "
            f"`driftgauge reference set --from {moment(span.start_ms):%Y-%m-%dT%H:%M:%SZ}` instead."
        )
    since = past_period(
        config, with_timing_of(plan.config, config.models[name]), span, broker(), clock
    ).events()
    keys = affected(old.alert_set, incident.key)
    trained = with_new_bins(old, plan_id, field, keys, since)
    with store.write(name) as transaction:
        if transaction.plan_id != plan_id:
            raise ConfigError(f"{name} got a new plan meanwhile. Try again.")
        transaction.add_plan(trained)
        return close_accepted(transaction, "decision_state", keys, note)


def reprocess(name: str, config: ModelConfig, store: Store, from_ms: int, broker: Broker) -> int:
    """Has the windows from that time on made anew from the topics, under the reference in force.

    Returns where the first of them starts. Raises ConfigError if a topic has lost some of their records.
    """
    with store.read(name) as transaction:
        if not transaction.plan_id:
            raise ConfigError(f"{name} has no reference yet, so there is nothing to reprocess.")
        around = transaction.windows.between(from_ms - 2 * config.window_size.nominal_ms, from_ms + 1)
        start_ms = transaction.alert_set(transaction.plan_id).plan.tumbling.at(from_ms).start_ms
        from_ms = min(
            [start_ms, *(record.window.start_ms for record in around if record.window.end_ms > start_ms)]
        )
    offsets = {feed.topic: _offsets_for(broker, feed.topic, from_ms) for feed in config.feeds}
    with store.write(name) as transaction:
        _rewind(transaction, offsets, from_ms)
        transaction.windows.delete_from(from_ms)
        incidents = [
            own for own in transaction.incidents() if own.cleared_ms is None or own.cleared_ms > from_ms
        ]
        for incident in incidents:
            if incident.raised_ms > from_ms:
                incident.withdraw()
            else:
                incident.cleared_ms = from_ms
        transaction.save_incidents(incidents)
        old = transaction.trained()
        assert old
        alert_set = AlertSet(old.alert_set.plan.replace(edit_of=None))
        transaction.add_plan(
            Trained(alert_set, restarted(old.decision_state), restarted(old.label_state)), from_ms
        )
        for judge in JUDGES:
            transaction.checkpoints.keep_only(judge, ())
            transaction.folds[judge] = Fold()
    return from_ms


def _carry_forward(transaction: SqlTransaction) -> None:
    """An edit's plan that has yet to judge gets the changes that have been accepted since it was made."""
    newest, *older = transaction.plans()
    plan, judging_id = newest.alert_set.plan, transaction.folds["decision_state"].plan_id
    for span in older:
        if span.id == judging_id and plan.edit_of == (span.alert_set.plan.edit_of or span.id):
            touched = refitted(span.alert_set.plan.config, plan.config)
            accepted = carried_acceptances(span.alert_set.plan, plan, touched)
            own = without_keys(plan.accepted, [Key(*key) for change in accepted for key in change.keys])
            transaction.revise_plan(newest.id, plan.replace(accepted=[*own, *accepted]))


def _offsets_for(broker: Broker, topic: str, from_ms: int) -> dict[int, int]:
    with closing(broker.consumer("driftgauge-sample", Wanted())) as consumer:
        partitions = partitions_of(consumer, topic)
        first, needed = consumer.first_offsets(partitions), consumer.offsets_at(partitions, from_ms)
        if any(0 < first[partition] == needed[partition] for partition in partitions):
            raise ConfigError(
                f'--from: the topic "{topic}" may have lost records from {when(from_ms)} on, '
                "and their windows would be lost too. Give a later time."
            )
        # An event may be dated up to a day after its record.
        return of_topic(consumer.offsets_at(partitions, max(from_ms - DAY_MS, 0)), topic)


def _rewind(transaction: SqlTransaction, offsets: Mapping[str, Mapping[int, int]], from_ms: int) -> None:
    again = transaction.standing.reprocessing or Reprocessing(from_ms, {})
    is_under_way = False
    for topic, starts in offsets.items():
        partitions, counted_to = transaction.partitions(topic), again.counted_to.setdefault(topic, {})
        for number, partition in partitions.items():
            at = partition.next_offset or 0
            is_under_way |= at < counted_to.get(number, 0)
            counted_to[number] = max(at, counted_to.get(number, 0))
            partitions[number] = Partition(min(at, starts.get(number, 0)), topic_id=partition.topic_id)
        transaction.save_partitions(topic, partitions)
    if is_under_way and from_ms > again.from_ms:
        raise ConfigError(
            f"--from: it is still reprocessing from {when(again.from_ms)}. Wait, or give an earlier time."
        )
    again.from_ms, transaction.standing.reprocessing = from_ms, again
    transaction.watermark_ms = transaction.watermark_ms and min(transaction.watermark_ms, from_ms)
    transaction.deleted_to_ms = transaction.deleted_to_ms and min(transaction.deleted_to_ms, from_ms)

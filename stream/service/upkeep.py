"""What commands do to a stored model, also while the service runs."""

from collections.abc import Callable, Mapping
from contextlib import closing

from stream.alerts.alert_set import AlertSet
from stream.alerts.continuing import restarted
from stream.alerts.incidents import Incident
from stream.clock import Clock
from stream.config.edits import with_timing_of
from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.config.values import DAY_MS
from stream.errors import ConfigError, DriftgaugeError
from stream.events.payloads.pairing import give_up
from stream.metrics.keys import Key
from stream.moments import END_OF_TIME_MS, moment
from stream.pipeline.accept import accept, affected, close_accepted, has_left_its_range, judging_plan_id
from stream.pipeline.editing import with_acceptance, with_new_bins
from stream.pipeline.fold import Fold
from stream.pipeline.judging import settle_fold
from stream.pipeline.training import Trained
from stream.pipeline.transaction import JUDGES, Judge
from stream.service.lane import of_topic
from stream.service.warmup import past_period
from stream.sources.kafka.interface import Broker, Wanted, partitions_of
from stream.store.database import Store
from stream.store.transaction import Reprocessing, SqlTransaction
from stream.windows.watermark import Partition
from stream.wording import counted, when


def accept_change(
    config: Config,
    name: str,
    store: Store,
    change_id: int,
    note: str,
    broker: Callable[[], Broker],
    clock: Clock,
) -> list[Incident]:
    """Returns the incidents that it closed; none if the model has no such change. A breached limit stays."""
    with store.read(name) as transaction:
        if not any(own.change_id == change_id for own in transaction.incidents()):
            return []
    if not (left := rest_of_change(store, name, change_id)):
        raise ConfigError(f"change {change_id} is over. There is nothing to accept.")
    acceptable = [incident for incident in left if not incident.is_breach]
    closed: list[Incident] = []
    # What may be refused comes first, so that a refusal finds nothing accepted.
    for incident in sorted(
        acceptable or left, key=lambda own: (own.kind != "concept", own.key.field != "score")
    ):
        if incident.id and incident.id not in {own.id for own in closed}:
            try:
                closed += accept_incident(config, name, store, incident.id, note, broker, clock)
            except DriftgaugeError as error:
                if closed:
                    error.args = (f"{error} {counted(len(closed), 'incident')} had been accepted by then.",)
                raise
    return closed


def rest_of_change(store: Store, name: str, change_id: int | None) -> list[Incident]:
    """Its open incidents."""
    with store.read(name) as transaction:
        return [own for own in transaction.incidents(only_open=True) if own.change_id == change_id]


def accept_incident(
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
        _settle(transaction, clock())
        if not (incident := next((own for own in transaction.incidents() if own.id == incident_id), None)):
            return []
        if not (span := has_left_its_range(transaction, incident)):
            accepted_in = judging_plan_id(transaction, incident)
            closed = accept(transaction, incident, note)
            _carry_forward(transaction, accepted_in)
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
    keys = affected(old.alert_set, incident.key, still_open=())  # new bins end scoring drift too
    trained = with_new_bins(old, plan_id, field, keys, since)
    with store.write(name) as transaction:
        if transaction.plan_id != plan_id:
            raise ConfigError(f"{name} got a new plan meanwhile. Try again.")
        _settle(transaction, clock())
        transaction.add_plan(trained)
        return close_accepted(transaction, "decision_state", keys, note)


def reprocess(name: str, config: ModelConfig, store: Store, from_ms: int, broker: Broker) -> int:
    """Has the windows from that time on made anew from the topics, under the reference in force.

    Returns where the first of them starts. Raises ConfigError if a topic has lost some of their records.
    """
    with store.read(name) as transaction:
        if not transaction.plan_id:
            raise ConfigError("it has no reference yet, so there is nothing to reprocess.")
        start_ms = transaction.alert_set(transaction.plan_id).plan.tumbling.at(from_ms).start_ms
        stored_ms = transaction.windows.first_start_ms(ends_after_ms=start_ms)
        if stored_ms is None:
            raise ConfigError(f"--from: there is no window from {when(from_ms)} on. Give an earlier time.")
        from_ms = min(start_ms, stored_ms)  # an earlier plan's windows may be longer
    offsets = {feed.topic: _offsets_for(broker, feed.topic, from_ms) for feed in config.feeds}
    with store.write(name) as transaction:
        _rewind(transaction, offsets, from_ms)
        transaction.windows.delete_from(from_ms)
        give_up(transaction.waiting, END_OF_TIME_MS)  # they are read again
        incidents = [own for own in transaction.incidents() if own.outlasts(from_ms)]
        for incident in incidents:
            if incident.raised_ms > from_ms:
                incident.withdraw()
            else:
                incident.cleared_ms = from_ms
        transaction.save_incidents(incidents)
        transaction.judged_at_ms = 0  # with its incidents withdrawn, it must not look ok until it has judged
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


def _settle(transaction: SqlTransaction, now_ms: int) -> None:
    for judge in JUDGES:
        settle_fold(transaction, judge, now_ms)


def _carry_forward(transaction: SqlTransaction, plan_id: int) -> None:
    """The plans that later edits have made get the change that was just accepted in that one."""
    plan = transaction.alert_set(plan_id).plan
    change = plan.accepted[-1]
    on_labels = Key(*change.keys[0]) in transaction.alert_set(plan_id).label_alerts
    judge: Judge = "label_state" if on_labels else "decision_state"
    for span in transaction.plans():
        if span.id > plan_id and span.alert_set.plan.edit_of == (plan.edit_of or plan_id):
            later = Trained(span.alert_set, *(transaction.state(span.id, each) for each in JUDGES))
            revised = with_acceptance(later, plan, change)
            transaction.revise_plan(span.id, revised.alert_set.plan)
            transaction.save_state(span.id, judge, getattr(revised, judge))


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

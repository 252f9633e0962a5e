"""One contract, which both Kafka clients must keep."""

import time
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition as ClientPartition

from stream.errors import BrokerError
from stream.sources.kafka import connect
from stream.sources.kafka.interface import TopicPartition, Wanted
from tests.support.processes import wait_for


@pytest.fixture
def broker(kafka, client):
    return connect({"bootstrap.servers": kafka.address}, client)


def joined(broker, topic):
    consumer = broker.consumer(f"group-{topic}", Wanted(record_times=True))
    consumer.subscribe([topic])
    # Short polls stop at the assignment, before anything that follows from it.
    wait_for(lambda: (consumer.poll(0.0005), consumer.needs_seek and consumer.assignment())[1], every_s=0)
    return closing(consumer)


def read(consumer, topic, count):
    values = []

    def poll():
        if messages := consumer.poll(0.1).get(topic):
            assert messages.record_times_ms.min() > 1.6e12
            values.extend(zip(messages.offsets.tolist(), messages.values.to_pylist(), strict=True))
        return len(values) >= count

    wait_for(poll)
    return values


def test_it_reads_from_where_it_is_told_even_backwards(kafka, broker):
    topic = kafka.topic()
    with closing(broker.producer()) as producer:
        producer.send(topic, [b"a", b"", b"c"])
    kafka.send(topic, [None])
    only = TopicPartition(topic, 0)
    with joined(broker, topic) as consumer:
        assert consumer.assignment() == [only]
        assert (consumer.first_offsets([only]), consumer.end_offsets([only])) == ({only: 0}, {only: 4})
        consumer.seek({only: 2})
        assert read(consumer, topic, 2) == [(2, b"c"), (3, None)]
        assert consumer.positions() == {only: 4} and not consumer.needs_seek
        consumer.seek({only: 0})
        assert consumer.positions() == {only: 0}
        assert read(consumer, topic, 4)[:2] == [(0, b"a"), (1, b"")]


def test_nothing_is_read_or_reported_until_it_is_told_where(kafka, broker):
    topic = kafka.topic()
    kafka.send(topic, [b"a", b"b"])
    with joined(broker, topic) as consumer:
        time.sleep(0.5)  # long enough for the client to find that the group has no offset
        consumer.seek(dict.fromkeys(consumer.assignment(), 1))
        assert read(consumer, topic, 1) == [(1, b"b")] and not consumer.needs_seek


def test_a_poll_of_large_messages_is_small(kafka, broker):
    topic, sizes = kafka.topic(), []
    kafka.send(topic, [b"x" * 200_000] * 100)
    with joined(broker, topic) as consumer:
        consumer.seek(dict.fromkeys(consumer.assignment(), 0))
        wait_for(lambda: sizes.append(len(consumer.poll(1).get(topic, ()))) or sum(sizes) == 100, every_s=0)
    assert max(sizes) <= 10


def test_the_end_stops_short_of_an_open_transaction(kafka, broker):
    topic = kafka.topic()
    kafka.send(topic, [b"plain"])
    producer = kafka.producer(**{"transactional.id": topic})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic, b"pending")
    producer.flush(60)
    with joined(broker, topic) as consumer:
        assert list(consumer.end_offsets(consumer.assignment()).values()) == [1]
    producer.abort_transaction(60)


def test_a_position_outside_the_log_asks_for_a_seek(kafka, broker):
    topic = kafka.topic()
    kafka.send(topic, [b"a"] * 10)
    for done in kafka.admin().delete_records([ClientPartition(topic, 0, 6)]).values():
        done.result(60)
    with joined(broker, topic) as consumer:
        consumer.seek(dict.fromkeys(consumer.assignment(), 2))
        wait_for(lambda: consumer.poll(0.1) or consumer.needs_seek)
        assert consumer.needs_seek
        consumer.seek(consumer.first_offsets(consumer.assignment()))
        assert read(consumer, topic, 4)[0] == (6, b"a")


def test_both_clients_name_a_topic_by_the_same_id(kafka):
    topics, ids = [kafka.topic(), kafka.topic()], []
    for client in ("confluent", "kafka-python"):
        with closing(
            connect({"bootstrap.servers": kafka.address}, client).consumer("group", Wanted())
        ) as consumer:
            ids.append([consumer.topic_id(topic) for topic in topics])
    assert ids[0] == ids[1] and len({*ids[0], None}) == 3


def test_it_creates_no_topic(kafka, broker):
    with closing(broker.consumer("group", Wanted())) as consumer:
        assert consumer.partitions("not-there") == []
        assert consumer.partitions(kafka.topic(3)) == [0, 1, 2]
    assert "not-there" not in kafka.admin().list_topics(timeout=10).topics


def test_a_message_that_the_broker_refuses_is_an_error(kafka, broker):
    with pytest.raises(BrokerError, match=r"(?i)too ?large"), closing(broker.producer()) as producer:
        producer.send(kafka.topic(), [b"x" * 3_000_000])

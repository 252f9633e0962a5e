"""Batches of message values from each client, with the settings that make it fastest."""

import uuid


def confluent_batches(meter):
    from confluent_kafka import Consumer, Message

    consumer = Consumer(
        {
            "bootstrap.servers": meter.job["servers"],
            "group.id": uuid.uuid4().hex,
            "auto.offset.reset": "earliest",
            "fetch.queue.backoff.ms": 10,
            "enable.auto.offset.store": False,
            "queued.max.messages.kbytes": 16_384,
            "queued.min.messages": 20_000,
        }
    )
    consumer.subscribe([meter.job["topic"]])
    left = meter.job["events"]
    while left:
        if messages := consumer.consume(min(2000, left), 0.5):
            meter.start()
            left -= len(messages)
            yield list(map(Message.value, messages))


def kafka_python_batches(meter):
    from kafka import KafkaConsumer

    consumer = KafkaConsumer(
        meter.job["topic"],
        bootstrap_servers=meter.job["servers"],
        group_id=uuid.uuid4().hex,
        auto_offset_reset="earliest",
        metrics_enabled=False,
    )
    left = meter.job["events"]
    while left:
        for records in consumer.poll(500).values():
            meter.start()
            left -= len(records)
            yield [record.value for record in records]

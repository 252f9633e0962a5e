"""Messages from confluent-kafka's serializers, through a real Schema Registry and the service."""

import json
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, message_factory
from google.type import money_pb2

from stream.config.load import load_config
from stream.service.service import Service
from tests.support.apicurio import apicurio
from tests.support.driver import MODEL, START_MS
from tests.support.encoding import message, proto_file, record
from tests.support.kafka import UnavailableError
from tests.support.registry import prefixed

pytestmark = pytest.mark.long

AMOUNTS = [Decimal(number) / 4 for number in range(200)]
TIMES_MS = [START_MS + number * 100 for number in range(200)]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    try:
        with apicurio(tmp_path_factory.mktemp("apicurio")) as started:
            yield started
    except UnavailableError as error:
        pytest.skip(str(error))


def written(serializer, topic, rows):
    return [serializer(row, SerializationContext(topic, MessageField.VALUE)) for row in rows]


def in_avro(client):
    amount = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    client.register_schema("loan", Schema(json.dumps(record("shop.Loan", x=amount)), "AVRO"))
    event = json.dumps(record("shop.Event", timestamp="long", loan="shop.Loan"))
    schema = Schema(event, "AVRO", [SchemaReference("shop.Loan", "loan", 1)])
    rows = [{"timestamp": at_ms, "loan": {"x": x}} for at_ms, x in zip(TIMES_MS, AMOUNTS, strict=True)]
    return written(AvroSerializer(client, schema), "avro", rows)


def in_protobuf(client):
    loan = proto_file(
        message("Loan", x="google.type.Money"), name="loan.proto", imports=[money_pb2.DESCRIPTOR.name]
    )
    event = message("Event", timestamp="int64", loan="Loan")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(money_pb2.DESCRIPTOR.serialized_pb)
    for file in (loan, proto_file(message("Other", y="bool"), event, imports=[loan.name])):
        pool.AddSerializedFile(file.SerializeToString())
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Event"))
    rows = [
        kind(timestamp=at_ms, loan={"x": {"units": int(x), "nanos": int(x % 1 * 10**9)}})
        for at_ms, x in zip(TIMES_MS, AMOUNTS, strict=True)
    ]
    return written(ProtobufSerializer(kind, client), "protobuf", rows)


def in_json_schema(client):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Event", "type": "object"}
    rows = [{"timestamp": at_ms, "loan": {"x": float(x)}} for at_ms, x in zip(TIMES_MS, AMOUNTS, strict=True)]
    return written(JSONSerializer(json.dumps(schema), client), "json_schema", rows)


def in_protobuf_text(client):
    """Java's serializer registers a schema as text, and Apicurio serves what it was given."""
    text = 'syntax = "proto3"; message Event { int64 timestamp = 1; }'
    return prefixed(client.register_schema("text-value", Schema(text, "PROTOBUF")), b"\x08\x01", b"\0")


def reading(drive, url, form):
    driver = drive()
    model = MODEL | {"format": form, "reference": {"file": driver.folder / "reference.parquet"}}
    model["features"] = {"x": {"from": "loan.x", "type": "numeric"}}
    driver.config = load_config({"schema_registry": url, "models": {"m": model}})
    driver.service = Service(driver.config, driver.store, driver.broker, driver.clock)
    return driver


def refused(scrape):
    return {each.labels["reason"]: each.value for each in scrape.find("rejected_events_total") if each.value}


@pytest.mark.parametrize(
    "form, write", [("avro", in_avro), ("protobuf", in_protobuf), ("json_schema", in_json_schema)]
)
def test_each_serializers_messages_are_read(drive, url, form, write):
    driver = reading(drive, url, form)
    driver.broker.send("events", write(SchemaRegistryClient({"url": url})))
    driver.wait(120)
    scrape = driver.scrape()
    assert (scrape("events_total"), refused(scrape)) == (200, {})
    assert scrape("mean", field="x") == pytest.approx(float(sum(AMOUNTS) / 200))


def test_stray_messages_are_refused_and_reading_goes_on(drive, url):
    driver, client = reading(drive, url, "avro"), SchemaRegistryClient({"url": url})
    strays = [in_protobuf_text(client), prefixed(9999, b"\2"), b"\1" + bytes(17)]
    driver.broker.send("events", [*strays, *in_avro(client)])
    driver.wait(2)
    scrape = driver.scrape()
    assert (scrape("events_total"), refused(scrape)) == (200, {"wrong_format": 1, "unknown_schema": 2})


def test_protobuf_that_is_served_only_as_text_fails_the_model(drive, url):
    driver = reading(drive, url, "protobuf")
    driver.broker.send("events", [in_protobuf_text(SchemaRegistryClient({"url": url}))])
    driver.wait(2)
    scrape = driver.scrape()
    (failure,) = scrape.find("failure_info")
    assert "only as text" in failure.labels["cause"] and not refused(scrape)

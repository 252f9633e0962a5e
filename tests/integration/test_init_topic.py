import json
import os
from base64 import b64encode
from contextlib import closing

import pandas as pd
import pytest

from stream.config.load import load_config
from tests.support.encoding import register_like
from tests.support.loans import loans
from tests.support.marks import quick_first
from tests.support.processes import driftgauge
from tests.support.registry import StandInRegistry, prefixed

DECIMAL = {"field": "income", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}


def connect(row):
    cents = b64encode(round(row["income"] * 100).to_bytes(5)).decode()
    return [({"schema": {"fields": [DECIMAL]}, "payload": row | {"income": cents}}, None)]


def debezium(row):
    change = {"before": None, "after": row, "source": {"table": "loans"}, "ts_ms": 1_780_000_000_000}
    return [({"schema": {}, "payload": change | {"op": op}}, None) for op in "cu"] + [(None, None)]


def cloud(row):
    context = {"specversion": "1.0", "type": "decided", "id": row.pop("application_id")}
    return [(context | {"time": row.pop("decided_at"), "data": row}, None)]


def cloud_binary(row):
    return [
        (row, {"ce_id": row.pop("application_id"), "ce_time": row.pop("decided_at"), "ce_type": "decided"})
    ]


@pytest.mark.parametrize(
    "shape", quick_first(2, [debezium, cloud_binary, lambda row: [(row, None)], connect, cloud])
)
def test_each_shape_runs_unedited(kafka, tmp_path, shape):
    frame, topic, producer = loans(1440), kafka.topic(2), kafka.producer()
    for number, row in enumerate(frame.to_dict("records")):
        for value, headers in shape(row):
            producer.produce(topic, value and json.dumps(value), partition=number % 2, headers=headers)
    assert producer.flush(60) == 0
    driftgauge("init", "--topic", topic, "--bootstrap-servers", kafka.address, cwd=tmp_path)
    assert set(load_config(tmp_path / "driftgauge.yaml").models[topic].features) == {
        "income",
        "age",
        "zip",
        "sex",
        "notes",
    }
    assert "0 problems, 0 warnings" in driftgauge("check", cwd=tmp_path).stdout
    driftgauge("run", "--once", cwd=tmp_path)
    driftgauge("history", "--window", "all", "-o", "out.csv", cwd=tmp_path)
    mean = pd.read_csv(tmp_path / "out.csv").query("metric == 'mean' and field == 'income'").iloc[0]
    assert (mean["events"], mean["value"]) == (1440, pytest.approx(frame["income"].mean()))


def test_the_connection_is_copied_as_written(kafka, tmp_path, client):
    topic = kafka.topic(3)
    kafka.send(topic, [json.dumps({"x": number % 97 / 7}) for number in range(500)])
    (tmp_path / "k.yaml").write_text(f"kafka:\n  bootstrap.servers: ${{BROKERS}}\nkafka_client: {client}\n")
    options = {"cwd": tmp_path, "env": os.environ | {"BROKERS": kafka.address}}
    driftgauge("init", "--topic", topic, "--connection", "k.yaml", **options)
    assert "${BROKERS}" in (tmp_path / "driftgauge.yaml").read_text()
    assert "500 events" in driftgauge("check", **options).stdout


@pytest.mark.parametrize("values, words", [([b"\0\0\0\0\7avro"], "Schema Registry"), ([], "no messages")])
def test_a_topic_that_cannot_be_sampled_is_explained(kafka, tmp_path, values, words):
    kafka.send(topic := kafka.topic(), values)
    done = driftgauge("init", "--topic", topic, "--bootstrap-servers", kafka.address, cwd=tmp_path, expect=1)
    assert words in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["avro", "protobuf", "json_schema"])
def test_a_topic_with_a_registry_runs_unedited(kafka, tmp_path, form):
    rows, topic = loans(1440).to_dict("records"), kafka.topic()
    with closing(StandInRegistry()) as registry:
        number, indexes, write = register_like(registry, form, rows[0])
        kafka.send(topic, [prefixed(number, body, indexes) for body in write(rows)])
        where = "--bootstrap-servers", kafka.address, "--schema-registry", registry.url
        driftgauge("init", "--topic", topic, *where, cwd=tmp_path)
        model = load_config(tmp_path / "driftgauge.yaml").models[topic]
        assert (model.format, len(model.features), model.fields.label.path) == (form, 5, "outcome")
        assert "1,440 events" in driftgauge("check", cwd=tmp_path).stdout

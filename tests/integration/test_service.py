import json
import re
import signal

import numpy as np
import pytest
from confluent_kafka import ConsumerGroupTopicPartitions

from stream.store.database import Store
from tests.support.driver import START_MS
from tests.support.frames import as_messages, assert_same_results, in_windows, replay
from tests.support.kafka import mainly_kafka_python
from tests.support.processes import driftgauge, free_port, status_of, wait_for
from tests.support.project import Project
from tests.support.scored import OUTPUTS, X, scored, with_ids
from tests.support.tables import AGE_GROUPS, FIELDS, assert_german_fairness, bank_reference, features_of

EVENT = json.dumps({"timestamp": START_MS, "x": 1}).encode()


@pytest.mark.long
def test_bank_marketing_from_kafka_to_metrics_and_history(tmp_path, kafka, client, table):
    bank = table("bank_marketing")
    bank.to_parquet(tmp_path / "bank.parquet")
    model = {"window": "1w", "grace": "1m", "fields": FIELDS, "features": features_of(bank)}
    project = Project(tmp_path, kafka, client, 4, bank_reference(bank), **model)
    assert "33,425" in project.run("send", "bank.parquet", "--topic", project.topic).stdout
    with project.service() as service:
        scrape = project.scrape_when(lambda s: (s("window_end_timestamp_seconds") or 0) > 1.28e9)
        assert (scrape("events_total"), scrape("late_events_total"), scrape("consumer_lag")) == (33_425, 0, 0)
        assert scrape("psi", field="euribor3m") > 1
        assert scrape("alert_active", metric="psi", field="euribor3m") == 1
        assert scrape("alerts_total", kind="data") >= 5
        assert [status_of(project.url + path) for path in ("/-/healthy", "/-/ready", "/x")] == [200, 200, 404]
        assert status_of(f"{project.url}/metrics", "POST") == 405
        service.send_signal(signal.SIGTERM)
        assert service.wait(15) == 0
    project.run("run", "--once")
    assert_same_results(project.results("history"), project.results("replay", "bank.parquet"))


@mainly_kafka_python
def test_sigkill_changes_no_figure(tmp_path, kafka, client):
    random = np.random.default_rng(0)
    frame = in_windows(
        *({"x": random.normal(0.3 * (at > 20), 1, 6000).round(5)} for at in range(40)), every="1min"
    )
    frame.to_parquet(tmp_path / "events.parquet")
    project, messages = Project(tmp_path, kafka, client, 3, grace="1m"), as_messages(frame)
    kafka.send(project.topic, messages[:200_000], 3)
    with project.service():
        project.scrape_when(lambda scrape: scrape("events_total"))
    kafka.send(project.topic, messages[200_000:], 3)
    project.run("run", "--once")
    history = project.results("history")
    assert_same_results(history, project.results("replay", "events.parquet"))
    assert "data" in set(history["alert"])


@pytest.mark.long
def test_german_credit_fairness_through_kafka(tmp_path, kafka, table):
    credit = table("german_credit")
    project = Project(
        tmp_path, kafka, "auto", 2, credit[:200], window="1d", fields=FIELDS, features={}, **AGE_GROUPS
    )
    kafka.send(project.topic, as_messages(credit), 2)
    project.run("run", "--once")
    assert_german_fairness(project.results("history"))
    pooled = project.results("history", "--from", "2020-01-02", "--window", "all")
    assert pooled.query("metric == 'share' and group == '<30'")["value"].item() == np.mean(
        credit["age"][200:] < 30
    )


@mainly_kafka_python
def test_late_shuffled_repeated_labels_and_a_sigkill(tmp_path, kafka, client):
    random, topic = np.random.default_rng(0), kafka.topic(3)
    frame = with_ids(in_windows(*(scored(random, 5000, concept=at // 6) for at in range(10)), every="1min"))
    reference, fields = scored(random, 10_000), {"id": "id", "timestamp": "timestamp", **OUTPUTS}
    model = {"grace": "1m", "fields": fields, "features": X, "labels": {"topic": topic, "wait": "30d"}}
    project = Project(tmp_path, kafka, client, 2, reference, **model)
    labels = as_messages(frame[["id", "label"]].sample(frac=1, random_state=0))
    kafka.send(topic, labels[:5000], 3)
    kafka.send(project.topic, as_messages(frame.drop(columns="label")), 2)
    with project.service():
        project.scrape_when(lambda scrape: scrape("events_total"))
        kafka.send(topic, labels[:30_000], 3)
        project.scrape_when(lambda scrape: scrape("labels_total") > 5000)
    kafka.send(topic, labels[20_000:], 3)
    project.run("run", "--once")
    expected = replay(frame, reference, X, fields, window="1m")
    assert_same_results(project.results("history"), expected.results)
    assert expected.diagnosis["m"].state == "concept_drift"


def test_bad_messages_stop_nothing(tmp_path, kafka, client):
    project = Project(tmp_path, kafka, client)
    pretty = json.dumps(json.loads(EVENT), indent=2).encode()
    kafka.send(project.topic, [EVENT, None, b"", b"\xff", b"[]", EVENT + EVENT, pretty])
    with project.service():
        scrape = project.scrape_when(lambda scrape: scrape("events_total") == 2)
        refused = {
            each.labels["reason"]: each.value for each in scrape.find("rejected_events_total") if each.value
        }
        assert refused == dict.fromkeys(("empty", "invalid_utf8", "not_an_object", "invalid_json"), 1)
        assert (scrape("skipped_events_total", reason="tombstone"), scrape("consumer_lag")) == (1, 0)
        group = f"driftgauge-{Store(f'sqlite:///{tmp_path}/driftgauge.db').id}"

        def committed():
            asked = kafka.admin().list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])
            return [each.offset for each in asked[group].result(10).topic_partitions]

        assert wait_for(committed) == [7]


def test_large_messages(tmp_path, kafka, client):
    project = Project(tmp_path, kafka, client)
    kafka.send(
        project.topic,
        [EVENT[:-1] + b', "text": "' + b"x" * 300_000 + b'"}'] * 200,
        **{"compression.type": "lz4"},
    )
    assert "200 events" in project.run("run", "--once").stdout


def test_every_codec_is_read_and_aborted_transactions_are_not(tmp_path, kafka, client):
    project = Project(tmp_path, kafka, client)
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        kafka.send(project.topic, [EVENT] * 100, **{"compression.type": codec, "linger.ms": 200})
    producer = kafka.producer(**{"transactional.id": project.topic})
    producer.init_transactions(60)
    for count, end in ((3, producer.commit_transaction), (2, producer.abort_transaction)):
        producer.begin_transaction()
        for _ in range(count):
            producer.produce(project.topic, EVENT)
        producer.flush(60)
        end(60)
    assert "403 events" in project.run("run", "--once").stdout
    assert set(project.results("history")["events"]) == {403}
    with project.service():
        project.scrape_when(lambda scrape: scrape("consumer_lag") == 0 and scrape("events_total") == 403)


@mainly_kafka_python
def test_models_on_several_topics(tmp_path, kafka, client):
    project, other = Project(tmp_path, kafka, client), kafka.topic(2)
    project.config["models"]["other"] = project.config["models"]["m"] | {"topic": other}
    project.write_config()
    kafka.send(project.topic, [EVENT] * 700)
    kafka.send(other, [EVENT] * 900, 2)
    project.run("run", "--once")
    assert project.results("history").groupby("model")["events"].max().to_dict() == {"m": 700, "other": 900}


@mainly_kafka_python
def test_a_missing_topic_and_an_absent_broker_are_named(tmp_path, kafka, client):
    project = Project(tmp_path, kafka, client, topic="no-such-topic")
    assert 'no topic "no-such-topic"' in project.run("run", "--once", expect=1).stdout
    project.config["kafka"]["bootstrap.servers"] = f"127.0.0.1:{free_port()}"
    project.write_config()
    (line,) = project.run("run", expect=1).stderr.splitlines()
    assert "did not answer" in line


@pytest.mark.long
def test_the_demo_through_kafka(tmp_path, kafka):
    arguments = ("--exit", "--listen", "127.0.0.1:0", "--bootstrap-servers", kafka.address)
    printed = driftgauge("demo", *arguments, cwd=tmp_path).stdout
    assert re.search(r"window  7 +CHANGE +#\d+ critical, inputs: income under", printed)

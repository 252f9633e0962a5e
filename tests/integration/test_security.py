"""SASL, TLS and mutual TLS against a real broker, with both clients and the settings that the docs give."""

import base64
import re
import subprocess
import time
from contextlib import ExitStack, closing
from threading import Event

import pytest
import yaml

from stream.config.load import load_config
from stream.errors import BrokerError, ConfigError
from stream.service.service import Service
from stream.sources.kafka import broker_for, connect
from stream.sources.kafka.interface import TopicPartition, Wanted
from stream.sources.kafka.oauth import token_login
from stream.store.database import Store
from stream.store.views import snapshots
from tests.support.driver import MODEL, START_MS
from tests.support.identity import SECRET, identity_provider
from tests.support.kafka import UnavailableError
from tests.support.page import blocks
from tests.support.processes import DRIFTGAUGE, running, wait_for
from tests.support.project import Project
from tests.support.secured import KEY_PASSWORD, PASSWORD, USER, secured_kafka

CLIENTS = ["confluent", "kafka-python"]
LOGIN = {"sasl.mechanism": "PLAIN", "sasl.username": USER, "sasl.password": PASSWORD}


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    try:
        server = secured_kafka(tmp_path_factory.mktemp("secured"))
    except UnavailableError as error:
        pytest.skip(str(error))
    yield server
    server.stop()


@pytest.fixture
def settings(secured, monkeypatch):
    """The page's settings for a listener, with changes. None removes a property."""
    for name, value in (("USER", USER), ("PASSWORD", PASSWORD), ("KEY_PASSWORD", KEY_PASSWORD)):
        monkeypatch.setenv(f"KAFKA_{name}", value)

    def of(listener, changes=None):
        (text,) = blocks("SASL" if listener in ("SASL", "BARE") else "TLS and mutual TLS")
        given = yaml.safe_load(text)["kafka"] | {"bootstrap.servers": secured.listeners[listener]}
        if listener == "BARE":
            given |= {"security.protocol": "SASL_PLAINTEXT", "ssl.ca.location": None}
        if listener == "TLS":
            given |= dict.fromkeys(("ssl.certificate.location", "ssl.key.location", "ssl.key.password"))
        given |= changes or {}
        return {name: each.replace("/etc/kafka", str(secured.folder)) for name, each in given.items() if each}

    return of


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [
        ("SASL", "PLAIN"),
        ("SASL", "SCRAM-SHA-512"),
        ("BARE", "scram-sha-256"),
        ("TLS", None),
        ("MUTUAL", None),
    ],
)
def test_events_are_sent_and_counted(tmp_path, secured, settings, client, listener, mechanism):
    Project(tmp_path, secured, client, settings={"kafka": settings(listener, {"sasl.mechanism": mechanism})})
    config = load_config(tmp_path / "driftgauge.yaml")
    broker = broker_for(config)
    with closing(broker.producer()) as producer:
        producer.send(config.models["m"].topics[0], [b'{"timestamp": %d, "x": 1}' % START_MS] * 3)
    with closing(Store(config.store)) as store, closing(Service(config, store, broker)) as service:
        service.run_once(Event(), lambda _: None)
        assert snapshots(store, config.models)["m"].tally.events == 3


@pytest.fixture
def oauth(secured, monkeypatch):
    def config_for(client, url, secret=SECRET):
        monkeypatch.setenv("OAUTH_SECRET", secret)
        given = yaml.safe_load(*blocks("OAuth"))["kafka"] | {"bootstrap.servers": secured.listeners["SASL"]}
        given |= {
            "sasl.oauthbearer.token.endpoint.url": url,
            "ssl.ca.location": str(secured.folder / "ca.pem"),
        }
        return load_config({"kafka": given, "kafka_client": client, "models": {"m": MODEL}})

    return config_for


def test_reading_outlives_an_oauth_token(secured, oauth, client):
    topic, read = secured.topic(), []
    with identity_provider(life_s=4) as (url, tokens):
        broker = broker_for(oauth(client, url))
        with closing(broker.producer()) as producer:
            producer.send(topic, [b"first"])
        with closing(broker.consumer("group", Wanted())) as consumer:
            consumer.seek({TopicPartition(topic, 0): 0})

            def has_read(count):
                read.extend(
                    own for polled in consumer.poll(0.1).values() for own in polled.values.to_pylist()
                )
                return len(read) == count

            wait_for(lambda: has_read(1) and len(tokens) > 2, 30)
            secured.send(topic, [b"second"])
            wait_for(lambda: has_read(2), 30)
            assert read == [b"first", b"second"] and consumer.partitions(topic) == [0]


def test_closed_clients_ask_for_no_more_tokens(secured, oauth, client):
    topic = secured.topic()
    with identity_provider(life_s=2) as (url, tokens):
        broker = broker_for(oauth(client, url))
        with closing(broker.producer()) as producer, closing(broker.consumer("group", Wanted())) as consumer:
            producer.send(topic, [b"first"])
            assert consumer.end_offsets([TopicPartition(topic, 0)])
        handed_out = len(tokens)
        time.sleep(3)
        assert len(tokens) == handed_out


def test_a_wrong_oauth_secret_is_named(oauth, client):
    with identity_provider() as (url, _), pytest.raises(BrokerError, match=r"HTTP 401.*secret") as caught:
        broker_for(oauth(client, url, "wrong-s3cret")).consumer("group", Wanted()).partitions("events")
    assert "s3cret" not in str(caught.value)


def test_msk_gets_a_token_that_is_signed_for_the_brokers_region(monkeypatch):
    """Only AWS can check it. Signing sends nothing."""
    for name, value in {
        "ACCESS_KEY_ID": "AKID",
        "SECRET_ACCESS_KEY": "b",
        "EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    login, properties = token_login(yaml.safe_load(*blocks("AWS MSK"))["kafka"])
    signed = base64.urlsafe_b64decode(login.token().text + "==").decode()
    assert "AKID" in signed and "eu-west-1%2Fkafka-cluster" in signed
    assert 800 < login.token().expires_at_s - time.time() <= 900
    assert properties["sasl.mechanism"] == "OAUTHBEARER"


def test_a_wrong_password_is_one_line_from_the_command(tmp_path, secured, settings):
    """The clients try for ten seconds, so they do so at once."""
    with ExitStack() as stack:
        processes = []
        for client in CLIENTS:
            (folder := tmp_path / client).mkdir()
            kafka = settings("SASL", {"sasl.password": "wrong-s3cret"})
            Project(folder, secured, client, settings={"kafka": kafka})
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            processes.append(stack.enter_context(running([*DRIFTGAUGE, "run"], folder, **options)))
        for process in processes:
            (line,) = [
                each for each in process.communicate(timeout=60)[0].splitlines() if " INFO " not in each
            ]
            assert process.returncode == 1 and "kafka.sasl.password" in line and "s3cret" not in line


STRANGER = {
    "ssl.certificate.location": "/etc/kafka/stranger.pem",
    "ssl.key.location": "/etc/kafka/stranger.key",
}
NO_CERTIFICATE = dict.fromkeys([*STRANGER, "ssl.key.password"])


@pytest.mark.parametrize(
    ("listener", "changes", "expected"),
    [
        ("SASL", {"sasl.mechanism": "PLAIN", "sasl.password": "wrong-s3cret"}, "kafka.sasl.password"),
        ("BARE", {"sasl.mechanism": "PLAIN"}, "kafka.sasl.mechanism"),
        ("TLS", {"ssl.ca.location": "/etc/kafka/other-ca.pem"}, "has a certificate that is not trusted"),
        ("TLS", {"security.protocol": None, "ssl.ca.location": None}, "kafka.security.protocol"),
        ("MUTUAL", STRANGER, "kafka.ssl.certificate.location"),
        ("MUTUAL", NO_CERTIFICATE, "kafka.ssl.certificate.location"),
        ("MUTUAL", {"ssl.key.password": "wrong-s3cret"}, "ssl.key"),
    ],
    ids=["password", "mechanism", "authority", "protocol", "stranger", "anonymous", "key"],
)
def test_a_refusal_names_its_cause(settings, monkeypatch, client, listener, changes, expected):
    monkeypatch.setattr("stream.sources.kafka.confluent.REQUEST_TIMEOUT_S", 1.5)
    monkeypatch.setattr("stream.sources.kafka.python._DEFAULTS", {"bootstrap_timeout_ms": 1500})
    given = {"kafka": settings(listener, changes), "kafka_client": client, "models": {"m": MODEL}}
    with (
        pytest.raises((BrokerError, ConfigError), match=re.escape(expected)) as caught,
        closing(broker_for(load_config(given)).consumer("group", Wanted())) as consumer,
    ):
        consumer.partitions("events")
    assert "\n" not in str(caught.value) and "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        (LOGIN, "kafka.sasl.mechanism: PLAINTEXT does not use it"),
        ({"ssl.ca.location": "probe"}, "kafka.ssl.ca.location: PLAINTEXT does not use it"),
        ({"security.protocol": "SASL-SSL"}, 'Did you mean "SASL_SSL"'),
        ({"security.protocol": "SASL_SSL"}, "kafka.sasl.mechanism: SASL_SSL needs it"),
        (
            {"security.protocol": "SASL_SSL", **LOGIN, "sasl.password": ""},
            "kafka.sasl.password: PLAIN needs it",
        ),
        (
            {"security.protocol": "SSL", "ssl.key.location": "absent.key"},
            "kafka.ssl.key.location: there is no",
        ),
    ],
)
def test_settings_that_cannot_work_stop_it_before_it_connects(client, properties, expected):
    with pytest.raises(ConfigError, match=re.escape(expected)):
        connect({"bootstrap.servers": "127.0.0.1:1", **properties}, client)


@pytest.mark.parametrize("mechanism", ["OAUTHBEARER", "GSSAPI"])
def test_other_mechanisms_need_the_fast_extra(mechanism):
    properties = {
        "bootstrap.servers": "127.0.0.1:1",
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": mechanism,
    }
    with pytest.raises(ConfigError, match=rf'{mechanism} needs confluent-kafka.*"driftgauge\[fast\]"'):
        connect(properties, "kafka-python")
    assert connect(properties, "auto").name == "confluent-kafka"

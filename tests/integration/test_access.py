"""What keeps a consumer from reading is named, under both clients: ACLs, a deleted topic, a twin."""

import sys
import time
import uuid
from contextlib import ExitStack, closing, suppress
from threading import Event

import pytest

from stream.clock import wall_clock_ms
from stream.config.load import load_config
from stream.errors import BrokerError, ConfigError, DriftgaugeError, TopicError
from stream.onboarding.check import Check
from stream.service.service import Service
from stream.sources.kafka import broker_for, connect
from stream.sources.kafka.interface import TopicPartition, Wanted, partitions_of
from stream.store.database import Store
from tests.support.authorizing import AuthorizingKafka
from tests.support.driver import START_MS
from tests.support.kafka import UnavailableError
from tests.support.processes import status_of, wait_for
from tests.support.project import Project


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    try:
        started = AuthorizingKafka.started(tmp_path_factory.mktemp("authorizing"))
    except UnavailableError as error:
        pytest.skip(str(error))
    yield started
    started.stop()


@pytest.fixture(autouse=True)
def frequent_checks(monkeypatch):
    monkeypatch.setattr("stream.sources.kafka.consumer._CHECK_EVERY_S", 0.2)


@pytest.fixture
def silent_on_operations(monkeypatch):
    """As with a broker that does not list what a user may do, so that only the client's errors tell."""
    monkeypatch.setattr("stream.sources.kafka.consumer._lacks_read", lambda _: False)


@pytest.fixture
def group(server):
    name = f"group-{uuid.uuid4().hex[:10]}"
    server.allow("group", name, "read")
    return name


@pytest.fixture
def new_topic(server):
    def make(*operations):
        topic = server.topic()
        server.send(topic, [topic.encode()])
        server.allow("topic", topic, *operations)
        return topic

    return make


@pytest.fixture
def new_consumer(server, client, group):
    with ExitStack() as stack:

        def make(*topics, **properties):
            given = {name.replace("_", "."): value for name, value in properties.items()}
            broker = connect(server.login | {"heartbeat.interval.ms": "100"} | given, client)
            consumer = stack.enter_context(closing(broker.consumer(group, Wanted())))
            if topics:
                consumer.subscribe(topics)
            return consumer

        yield make


def starts(*topics):
    return {TopicPartition(topic, 0): 0 for topic in topics}


def assert_reads(consumer, *topics, despite=()):
    """Polls as the service does, until the one record of each topic has come, and no other."""
    found = {}

    def step():
        with suppress(despite):
            polled = consumer.poll(0.05)
            if consumer.needs_seek:
                consumer.seek(dict.fromkeys(consumer.assignment(), 0))
            else:
                found.update({topic: messages.values.to_pylist() for topic, messages in polled.items()})
        return found.keys() >= set(topics)

    wait_for(step, 20, every_s=0.01)
    assert found == {topic: [topic.encode()] for topic in topics}


def error_of(consumer):
    deadline = time.monotonic() + 20
    with pytest.raises(DriftgaugeError) as caught:
        while time.monotonic() < deadline:
            consumer.poll(0.05)
            if consumer.needs_seek:
                consumer.seek(dict.fromkeys(consumer.assignment(), 0))
    return caught.value


def assert_each_call_names(consumer, topic, cause):
    for call in (
        lambda: partitions_of(consumer, topic),
        lambda: consumer.topic_id(topic),
        lambda: consumer.first_offsets(starts(topic)),
        lambda: consumer.end_offsets(starts(topic)),
        lambda: consumer.offsets_at(starts(topic), 0),
        lambda: consumer.poll(0),
    ):
        with pytest.raises(TopicError, match=cause) as caught:
            call()
        assert caught.value.topic == topic and topic in str(caught.value)


@pytest.mark.parametrize("left", [[], ["describe"]], ids=["no rights", "describe only"])
def test_a_denied_topic_is_named_and_the_others_can_be_read(server, new_topic, new_consumer, left):
    good, bad = new_topic("read"), new_topic("read")
    consumer = new_consumer(good, bad, group_instance_id="static")
    assert_reads(consumer, good, bad)
    server.allow("topic", bad, *left)
    assert error_of(consumer).topic == bad
    assert_each_call_names(consumer, bad, "Allow Read and Describe")
    consumer.subscribe([good])
    assert_reads(consumer, good)
    server.allow("topic", bad, "read")
    consumer.subscribe([good, bad])
    assert_reads(consumer, good, bad)


def test_a_deleted_topic_is_named_and_not_made_again(server, new_topic, new_consumer):
    topic = new_topic("all")
    consumer = new_consumer(topic, topic_metadata_refresh_interval_ms="100")
    assert_reads(consumer, topic)
    server.delete(topic)
    time.sleep(1)  # the client asks for the topic's metadata by itself meanwhile
    assert topic not in server.admin().list_topics(timeout=10).topics
    assert_each_call_names(consumer, topic, "has no topic")
    assert topic not in server.admin().list_topics(timeout=10).topics
    server.send(server.topic(name=topic), [topic.encode()])
    assert_reads(consumer, topic)


@pytest.mark.parametrize("left", [[], ["describe"]], ids=["no rights", "describe only"])
def test_a_denied_group_fails_every_poll_until_it_is_allowed(server, group, new_topic, new_consumer, left):
    topic = new_topic("read")
    consumer = new_consumer(topic, session_timeout_ms="2000")  # a denied member cannot leave, only expire
    for _ in ("before it has joined", "as a member"):
        server.allow("group", group, *left)
        assert type(error_of(consumer)) is BrokerError
        for _ in range(3):
            with pytest.raises(BrokerError, match=f'"{group}".*Allow Read and Describe on that Group'):
                consumer.poll(0.05)
        server.allow("group", group, "read")
        assert_reads(consumer, topic, despite=BrokerError)
        consumer.poll(0)


@pytest.mark.usefixtures("silent_on_operations")
def test_a_denial_that_only_the_client_sees_is_named(server, new_topic, new_consumer):
    topic = new_topic("describe")
    error = error_of(new_consumer(topic))
    assert isinstance(error, TopicError) and error.topic == topic


def test_a_group_that_refuses_for_another_cause_fails_every_poll(new_topic, new_consumer):
    consumer = new_consumer(new_topic("read"), session_timeout_ms="1000")
    error_of(consumer)
    for _ in range(5):
        with pytest.raises(BrokerError, match=r"kafka\.session\.timeout\.ms"):
            consumer.poll(0.05)


def test_the_first_of_two_with_one_instance_id_stops_for_good(new_topic, new_consumer):
    topic = new_topic("read")
    assert_reads(first := new_consumer(topic, group_instance_id="twin"), topic)
    assert_reads(second := new_consumer(topic, group_instance_id="twin"), topic)
    for _ in range(2):
        error = error_of(first)
        assert not isinstance(error, BrokerError) and error.exit_code == 1
        assert '"twin"' in str(error) and "kafka.group.instance.id" in str(error)
    first.close()
    second.seek(starts(topic))
    assert_reads(second, topic)


def test_a_consumer_that_only_seeks_needs_no_group(server, group, new_topic, new_consumer):
    one, other = new_topic("read"), new_topic("read")
    server.allow("group", group)
    consumer = new_consumer(group_instance_id="static")
    for topics in ([one], [one, other], [other], [], [one]):
        consumer.seek(starts(*topics))
        assert_reads(consumer, *topics)
        assert consumer.poll(0.1) == {} and consumer.positions() == dict.fromkeys(starts(*topics), 1)


def test_a_static_member_gets_the_partitions_of_each_new_subscription(new_topic, new_consumer):
    topics, consumer = [new_topic("read"), new_topic("read")], new_consumer(group_instance_id="static")
    for count in [1, 2] * 8:  # leaving the group races with closing the client
        consumer.subscribe(topics[:count])
        assert_reads(consumer, *topics[:count])


def test_subscribing_to_nothing_leaves_the_group(server, group, new_topic, new_consumer):
    topic = new_topic("read")
    assert_reads(consumer := new_consumer(topic), topic)
    consumer.subscribe([])
    assert consumer.poll(0) == {} and consumer.assignment() == []
    wait_for(lambda: not server.members(group), 5)
    consumer.subscribe([topic])
    assert_reads(consumer, topic)


@pytest.mark.skipif(sys.platform != "linux", reason="only the Linux wheels lack GSSAPI")
def test_a_client_built_without_kerberos_says_how_to_get_it(server):
    given = {name: server.login[name] for name in ("bootstrap.servers", "security.protocol")}
    with pytest.raises(ConfigError, match=r"without GSSAPI.*--no-binary confluent-kafka"):
        connect(given | {"sasl.mechanism": "GSSAPI"}, "confluent").consumer("group", Wanted())


@pytest.fixture
def project(tmp_path, server, client):
    made = Project(tmp_path, server, client, settings={"kafka": server.login})
    server.send(made.topic, [b'{"timestamp": %d, "x": 1}' % START_MS] * 3)
    server.allow("topic", made.topic, "read")
    return made


def problems(project):
    check = Check(load_config(project.folder / "driftgauge.yaml"), broker_for, wall_clock_ms)
    return [(remark.exit_code, remark.text) for _, remark in check.remarks() if remark.level == "problem"]


def test_check_and_a_single_run_name_the_same_denied_group_and_exit_1(server, project):
    ((code, text),) = problems(project)
    assert code == 1 and 'allow the prefix "driftgauge-"' in text
    ran = project.run("run", "--once", expect=1).stderr
    with closing(Store(load_config(project.folder / "driftgauge.yaml").store)) as store:
        group = f"driftgauge-{store.id}"
    assert f'group "{group}"' in ran
    server.allow("group", group, "describe")
    server.allow("topic", project.topic, "describe")
    checked = " ".join(project.run("check", expect=1).stdout.split())
    assert f'group "{group}"' in checked and f'topic "{project.topic}"' in checked


def test_check_passes_with_the_documented_acls_and_leaves_the_service_alone(server, project):
    project.config["kafka"] = server.login | {"group.instance.id": "static"}
    project.write_config()
    config = load_config(project.folder / "driftgauge.yaml")
    with (
        closing(Store(config.store)) as store,
        closing(Service(config, store, broker_for(config))) as service,
    ):
        server.allow("group", group := f"driftgauge-{store.id}", "read")
        service.run_once(Event(), lambda _: None)
        (member,) = server.members(group)
        assert problems(project) == []
        assert server.members(group) == [member]


def test_a_service_that_is_denied_is_not_ready_and_reads_on_once_it_is_allowed(server, project):
    with closing(Store(load_config(project.folder / "driftgauge.yaml").store)) as store:
        group = f"driftgauge-{store.id}"
    with (log := project.folder / "log").open("w") as written, project.service(stderr=written):
        wait_for(lambda: f'group "{group}"' in log.read_text())
        assert (status_of(f"{project.url}/-/ready"), project.scrape()("events_total")) == (503, 0)
        server.allow("topic", project.topic, "describe")
        server.allow("group", group, "read")
        scrape = project.scrape_when(lambda scrape: scrape.status == "failed")
        assert f'topic "{project.topic}"' in scrape.find("failure_info")[0].labels["cause"]
        assert status_of(f"{project.url}/-/ready") == 503
        server.allow("topic", project.topic, "read")
        project.scrape_when(lambda scrape: scrape("events_total") == 3)
        wait_for(lambda: status_of(f"{project.url}/-/ready") == 200)

"""Whatever dies, the figures and alerts are those of an unbroken run. `make chaos` runs the long form."""

import json
import os
import resource
import signal
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from tests.support.cluster import Cluster
from tests.support.crashing import CRASHED, STEPS
from tests.support.driver import START_MS
from tests.support.kafka import KafkaServer
from tests.support.processes import status_of, wait_for
from tests.support.project import Project

IS_LONG = os.environ.get("DRIFTGAUGE_CHAOS") == "long"
EVENT = json.dumps({"timestamp": START_MS, "x": 1}).encode()


@pytest.fixture(params=["confluent", "kafka-python"] if IS_LONG else ["confluent"])
def chaos_client(request):
    return request.param


@pytest.fixture
def cluster(tmp_path, kafka, postgres, chaos_client):
    with closing(Cluster(tmp_path, kafka, postgres.database(), chaos_client)) as started:
        yield started


def test_sigkills_at_random_moments_over_three_replicas(cluster):
    random = np.random.default_rng(0)
    for _ in range(3):
        cluster.start()
    for kill in range(100 if IS_LONG else 6):
        if kill % 3 == 0:  # else the group would spend the whole run rebalancing
            cluster.feed(2)
            cluster.catch_up()
        cluster.feed()
        time.sleep(random.uniform(0, 1))
        cluster.end(cluster.replicas[random.integers(3)])
        cluster.start()
    cluster.catch_up()
    cluster.assert_unbroken()


@pytest.mark.parametrize(
    "store_url", [pytest.param("sqlite", marks=pytest.mark.long), "postgresql"], indirect=True
)
def test_a_crash_after_each_step_of_a_write(tmp_path, kafka, store_url, chaos_client, request):
    cluster = Cluster(tmp_path, kafka, store_url, chaos_client)
    request.addfinalizer(cluster.close)
    cluster.project.config["kafka"]["group.instance.id"] = "same"  # so that no session has to time out
    cluster.project.write_config()
    for step in STEPS:
        cluster.feed(2)
        replica = cluster.start_crashing(step)
        assert replica.wait(120) == CRASHED
        cluster.replicas.remove(replica)
    cluster.assert_unbroken()


@pytest.mark.long
def test_replicas_freeze_join_and_leave_while_partitions_are_added(cluster):
    frozen, leaving = cluster.start(), cluster.start()
    cluster.feed(3)
    cluster.catch_up()
    cluster.feed()
    frozen.send_signal(signal.SIGSTOP)
    cluster.feed(3)
    cluster.catch_up()  # only once its session has timed out
    frozen.send_signal(signal.SIGCONT)
    cluster.start()
    cluster.feed(2)
    cluster.kafka.admin().create_partitions([NewPartitions(cluster.project.topic, 8)])[
        cluster.project.topic
    ].result(60)
    cluster.partitions = 8
    assert cluster.end(leaving, signal.SIGTERM) == 0
    cluster.feed(3)
    cluster.catch_up()
    cluster.assert_unbroken()


@pytest.mark.long
def test_the_broker_and_the_database_restart(tmp_path, tmp_path_factory, kafka, postgres, client):
    if not IS_LONG and client == "confluent":
        own = kafka  # the short form restarts the broker under one client only
    else:
        own = KafkaServer.started(tmp_path_factory.mktemp("broker"))
    with closing(Cluster(tmp_path, own, postgres.database(), client)) as cluster:
        try:
            cluster.start()
            for server in (postgres, *([] if own is kafka else [own])):
                cluster.feed(4)
                cluster.catch_up()
                cluster.feed()
                server.stop()
                time.sleep(3)
                server.start()
            cluster.feed(4)
            cluster.catch_up()
            cluster.assert_unbroken()
        finally:
            if own is not kafka:
                own.stop()


@pytest.mark.long
def test_the_disk_fills_and_two_processes_share_one_sqlite_file(tmp_path, kafka):
    with closing(Cluster(tmp_path, kafka, f"sqlite:///{tmp_path}/driftgauge.db")) as cluster:
        del cluster.project.config["listen"]
        url = cluster.project.write_config()
        replica = cluster.start(stderr=subprocess.DEVNULL)
        cluster.feed(4)
        cluster.catch_up()
        resource.prlimit(replica.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))  # no file can grow
        cluster.feed(4)
        wait_for(lambda: status_of(f"{url}/-/ready") == 503)
        resource.prlimit(replica.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        cluster.project.write_config()
        cluster.start()
        cluster.feed(4)
        cluster.catch_up()
        cluster.assert_unbroken()


@pytest.mark.long
def test_replicas_with_either_client_count_each_record_once(tmp_path, kafka, postgres):
    project = Project(tmp_path, kafka, "auto", 2, settings={"store": postgres.database()}, grace="5m")
    kafka.send(project.topic, [EVENT] * 60, 2)
    with project.service():
        project.scrape_when(lambda scrape: scrape("events_total") == 60)
    project.config["kafka_client"] = "kafka-python"
    project.write_config("second.yaml")
    with project.service(), project.service("second.yaml"):
        kafka.send(project.topic, [EVENT] * 40, 2)
        project.scrape_when(lambda scrape: scrape("events_total") == 100)
    project.run("run", "--once")
    assert project.results("history").query("metric == 'psi'")["events"].tolist() == [100]


def test_what_could_not_be_read_is_reported(tmp_path, kafka, client):
    project = Project(tmp_path, kafka, client)
    kafka.send(project.topic, [EVENT] * 10)
    project.run("run", "--once")
    kafka.send(project.topic, [EVENT] * 10)
    for done in kafka.admin().delete_records([TopicPartition(project.topic, 0, 17)]).values():
        done.result(60)
    expired = project.run("run", "--once")
    assert "13 events" in expired.stdout and "no longer held 7 offsets" in expired.stdout
    kafka.admin().delete_topics([project.topic])[project.topic].result(60)
    kafka.topic(name=project.topic)
    kafka.send(project.topic, [EVENT] * 30)  # more than before, so the stored offset looks valid
    remade = project.run("run", "--once")
    assert "43 events" in remade.stdout and "made anew" in remade.stderr

"""A real Apache Kafka in KRaft mode, from Maven Central's jars."""

import fcntl
import os
import shutil
import socket
import subprocess
import uuid
from pathlib import Path

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from tests.support.processes import ROOT, free_port, wait_for

POM = Path(__file__).with_name("kafka-pom.xml")
JARS = ROOT / ".cache" / "kafka"
CLUSTER_ID = "ZHJpZnRnYXVnZS10ZXN0cw"
mainly_kafka_python = pytest.mark.parametrize(
    "client", ["kafka-python", pytest.param("confluent", marks=pytest.mark.long)]
)


class UnavailableError(Exception):
    pass


def java(*arguments):
    # The optimising compiler would cost more than it saves in so short a life.
    return [
        "java",
        "-Xmx768m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        f"{JARS}/*",
        *map(str, arguments),
    ]


def fetch(pom, folder, otherwise=""):
    """Puts the pom's dependencies in the folder, unless that has been done."""
    if not shutil.which("java") or not (folder.exists() or shutil.which("mvn")):
        raise UnavailableError(
            f"install Java and Maven (apt-get install default-jre-headless maven){otherwise}"
        )
    folder.parent.mkdir(exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            copy = ["dependency:copy-dependencies", "-DincludeScope=runtime", f"-DoutputDirectory={partial}"]
            subprocess.run(["mvn", "-q", "-B", "-f", pom, *copy], check=True)
            partial.rename(folder)


def fetch_jars():
    fetch(POM, JARS, ", or name a broker in DRIFTGAUGE_TEST_KAFKA")


class KafkaServer:
    def __init__(self, address):
        self.address = address
        self._process = None

    @classmethod
    def named_or_started(cls, folder):
        named = os.environ.get("DRIFTGAUGE_TEST_KAFKA")
        return cls(named) if named else cls.started(folder)

    @classmethod
    def started(cls, folder, listeners=None, settings=None, format_options=()):
        """`listeners` gives the protocol of each further listener, by its name."""
        fetch_jars()
        server, controller = cls(f"127.0.0.1:{free_port()}"), f"127.0.0.1:{free_port()}"
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        server.listeners = {"PLAINTEXT": server.address, "CONTROLLER": controller}
        server.listeners |= {name: f"127.0.0.1:{free_port()}" for name in listeners or ()}
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": ",".join(map("://".join, server.listeners.items())),
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "log.dirs": folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.retention.ms": -1,
            **(settings or {}),
        }
        server._properties = folder / "server.properties"
        server._properties.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        format_storage = java("kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", server._properties)
        subprocess.run([*format_storage, *format_options], check=True, capture_output=True)
        server.start()
        return server

    def start(self):
        with self._properties.with_name("kafka.log").open("a") as log:
            self._process = subprocess.Popen(java("kafka.Kafka", self._properties), stdout=log, stderr=log)
        host, port = self.address.split(":")
        wait_for(lambda: socket.create_connection((host, int(port))).close() is None, what="Kafka's port")
        wait_for(lambda: self.admin().list_topics(timeout=60).brokers, what="Kafka")

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def admin(self):
        self._admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        return self._admin

    def topic(self, partitions=1, name=None, settings=None):
        name, admin = name or f"test-{uuid.uuid4().hex[:10]}", self.admin()
        admin.create_topics([NewTopic(name, partitions, 1, config=settings or {})])[name].result(60)
        wait_for(lambda: name in admin.list_topics(timeout=10).topics)
        return name

    def producer(self, **settings):
        return Producer(
            {"bootstrap.servers": self.address, "enable.idempotence": True, "log_level": 0, **settings}
        )

    def send(self, topic, values, partitions=1, **settings):
        """Deals the values out to the partitions in turn."""
        failures = []
        reports = {"delivery.report.only.error": True, "on_delivery": lambda error, _: failures.append(error)}
        producer = self.producer(**settings, **reports)
        for number, value in enumerate(values):
            if number % 20_000 == 0:
                producer.flush(60)
            producer.produce(topic, value, partition=number % partitions)
        assert producer.flush(60) == 0 and not failures, failures[:1]

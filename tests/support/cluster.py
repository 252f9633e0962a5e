"""Replicas on one Kafka group and one store, fed a seeded story one window at a time."""

import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd

from stream.errors import StoreError
from stream.store.database import Store
from tests.support.frames import as_messages, assert_same_results, in_windows, replay
from tests.support.processes import DRIFTGAUGE, ROOT, wait_for
from tests.support.project import Project
from tests.support.scored import OUTPUTS, X, scored, with_ids

EVENTS = 600
FIELDS = {"id": "id", "timestamp": "timestamp", **OUTPUTS}


class Cluster:
    def __init__(self, folder, kafka, store_url, client="auto"):
        self.random, self.kafka, self.partitions = np.random.default_rng(0), kafka, 6
        self.reference, self.labels = scored(self.random, 5000), kafka.topic(3)
        # The grace is longer than any pause in feeding, which would else make later events late.
        model = {"window": "10m", "grace": "5m", "fields": FIELDS, "features": X}
        model["labels"] = {"topic": self.labels, "wait": "30d"}
        self.project = Project(
            folder, kafka, client, self.partitions, self.reference, {"store": store_url}, **model
        )
        self.project.config["kafka"]["topic.metadata.refresh.interval.ms"] = 2000
        self.project.config["listen"] = "127.0.0.1:0"
        self.project.write_config()
        self.replicas, self._windows, self._store = [], [], Store(store_url)

    def start(self, command=(*DRIFTGAUGE, "run"), **options):
        self.replicas.append(subprocess.Popen(command, cwd=self.project.folder, **options))
        return self.replicas[-1]

    def start_crashing(self, step):
        return self.start([sys.executable, "-P", ROOT / "tests/support/crashing.py", "run", step])

    def end(self, replica, how=signal.SIGKILL):
        replica.send_signal(how)
        self.replicas.remove(replica)
        return replica.wait(60)

    def feed(self, windows=1):
        """Inputs move in every other run of six windows, and the concept after the first nine."""
        for _ in range(windows):
            at = len(self._windows)
            self._windows.append(scored(self.random, EVENTS, shift=at // 6 % 2, concept=at >= 9))
            frame = self._frame()[-EVENTS:]
            self.kafka.send(self.labels, as_messages(frame[["id", "label"]]), 3)
            self.kafka.send(
                self.project.topic, [*as_messages(frame.drop(columns="label")), b"{oops"], self.partitions
            )

    def _frame(self):
        return with_ids(in_windows(*self._windows, every="10min"))

    def tally(self):
        with suppress(StoreError), self._store.read("m") as transaction:
            return transaction.tally

    def catch_up(self):
        total = EVENTS * len(self._windows)
        wait_for(
            lambda: (tally := self.tally()) and min(tally.events, tally.labels) >= total, 120, "every record"
        )

    def assert_unbroken(self):
        assert [replica.poll() for replica in self.replicas] == [None] * len(self.replicas)
        for replica in list(self.replicas):
            assert self.end(replica, signal.SIGTERM) == 0
        self.project.run("run", "--once")
        expected, tally = replay(self._frame(), self.reference, X, FIELDS, window="10m"), self.tally()
        assert (tally.events, tally.labels, tally.late) == (len(self._frame()), len(self._frame()), 0)
        assert tally.refused.total() == len(self._windows)
        assert_same_results(self.project.results("history"), expected.results)
        stored, unbroken = (
            # PostgreSQL does not give back the ids of a transaction that was cut short.
            each.assign(change=each["change"].rank(method="dense"))
            .drop(columns="id")
            .sort_values(["raised", "metric", "field"], ignore_index=True)
            for each in (self.project.results("incidents"), expected.incidents)
        )
        pd.testing.assert_frame_equal(stored, unbroken)
        assert len(stored)

    def close(self):
        for replica in list(self.replicas):
            self.end(replica)
        self._store.close()

"""Labels for a month of one-minute windows: the longest step of the loop, and the cost of open windows."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import race
from tests.support.driver import START_MS, Driver
from tests.support.scored import OUTPUTS, X, scored, with_ids

MONTH, EVENTS_A_WINDOW = 43_200, 10
FIELDS = {"id": "id", "timestamp": "timestamp", **OUTPUTS}
LABELS = {"topic": "labels", "wait": "31d", "fields": {"label": "label"}}


def run_until(driver: Driver, tallied: str, count: int) -> tuple[float, float]:
    """The CPU time of all steps, and the wall time of the longest."""
    cpu_s, longest_s = 0.0, 0.0
    while True:
        started_cpu_s, started_s = time.process_time(), time.perf_counter()
        driver.service.step()
        took_s = time.perf_counter() - started_s
        cpu_s, longest_s = cpu_s + time.process_time() - started_cpu_s, max(longest_s, took_s)
        with driver.store.read("m") as transaction:
            is_settled = not transaction.pending.fresh_windows(1)
            if is_settled and getattr(transaction.tally, tallied) >= count:
                return cpu_s, longest_s


class TimedDriver(Driver):
    """Its clock also runs while the service works, so that the service paces itself as it would live."""

    def clock(self) -> int:
        return self.now_ms + round(time.process_time() * 1000)


def measure(windows: int, *waves: int) -> Iterator[tuple[str, ...]]:
    """Each wave has so many labels, spread evenly over decisions that have none yet."""
    random = np.random.default_rng(0)
    frame = with_ids(scored(random, windows * EVENTS_A_WINDOW))
    frame["timestamp"] = pd.to_datetime(START_MS + frame.index * (60_000 // EVENTS_A_WINDOW), unit="ms")
    with TemporaryDirectory() as folder:
        driver = TimedDriver(
            Path(folder),
            f"sqlite:///{folder}/store.db",
            reference=scored(random, 5000),
            wall_s=MONTH * 60 + 600,
            topics={"labels": 1},
            fields=FIELDS,
            features=X,
            labels=LABELS,
        )
        driver.produce_frame(frame.drop(columns="label"))
        _, reading_s = run_until(driver, "events", len(frame))
        while len(driver.closed()) < windows - 1:
            driver.wait(20)
        for at, labels in enumerate(waves):
            driver.produce_frame(frame[["id", "label"]][at :: len(frame) // labels], topic="labels")
            cpu_s, joining_s = run_until(driver, "matched_labels", sum(waves[: at + 1]))
            yield f"{windows:,}", f"{labels:,}", f"{cpu_s:.1f} s", f"{joining_s:.2f} s", f"{reading_s:.2f} s"
        driver.store.close()


if __name__ == "__main__":
    logging.disable()
    race.heading(
        "Open windows", "Labels", "CPU to join them", "Longest step then", "Longest step of the backfill"
    )
    for sizes in ((MONTH // 10, MONTH // 10), (MONTH, MONTH // 10, MONTH)):
        for cells in measure(*sizes):
            race.row(*cells)

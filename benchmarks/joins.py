"""Labels for a month of one-minute windows: the longest step of the loop, and the cost of open windows."""

import logging
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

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


def measure(windows: int, labels: int) -> str:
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
        driver.produce_frame(frame[["id", "label"]][:: len(frame) // labels], topic="labels")
        cpu_s, joining_s = run_until(driver, "matched_labels", labels)
        driver.store.close()
    return f"| {windows:,} | {labels:,} | {cpu_s:.1f} s | {joining_s:.2f} s | {reading_s:.2f} s |"


if __name__ == "__main__":
    logging.disable()
    print("| Open windows | Labels | CPU to join them | Longest step then | Longest step of the backfill |")
    print("|---|---|---|---|---|")
    for sizes in ((MONTH // 10, MONTH // 10), (MONTH, MONTH // 10), (MONTH, MONTH)):
        print(measure(*sizes), flush=True)

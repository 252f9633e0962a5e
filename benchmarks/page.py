"""The page at scale: the file's size, the time to open it, and the consumer's rate while it is served."""

import argparse
import logging
import multiprocessing
import sqlite3
import time
import urllib.request
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from stream.clock import wall_clock_ms
from stream.config.load import load_config
from stream.outputs.report import Report
from stream.service.serve import served
from stream.sources.kafka.interface import TopicPartition, Wanted
from stream.sources.memory import MemoryBroker, MemoryConsumer
from stream.store.database import Store
from stream.store.views import findings
from tests.support.browser import Visit, launched

MINUTE_MS = 60_000
EVENTS_A_WINDOW, BACKLOG = 2000, 48_000  # more than the service holds before it writes
PARTITION = TopicPartition("events", 0)


class Feed:
    """Keeps the consumer busy. Every window holds the same events, a tenth of whose features have moved."""

    def __init__(self, broker: MemoryBroker, frame: pd.DataFrame) -> None:
        frame = frame + 0.5 * (np.arange(frame.shape[1]) % 10 == 0)
        self._tails = [line[1:] for line in frame.to_json(orient="records", lines=True).encode().splitlines()]
        self._broker, self._log = broker, MemoryConsumer(broker, Wanted())
        self._times_ms = count((wall_clock_ms() // MINUTE_MS - 10_000) * MINUTE_MS, MINUTE_MS)

    def send_window(self) -> None:
        head = b'{"timestamp":%d,' % next(self._times_ms)
        self._broker.send(PARTITION.topic, [head + tail for tail in self._tails])

    def consume(self, service, seconds: float) -> tuple[float, float, float]:
        """Events a second, events a CPU-second of the process, and the longest time between writes."""
        first, times, cpu_s = self._read(), [time.perf_counter()], time.process_time()
        while times[-1] - times[0] < seconds:
            while self._log.end_offsets([PARTITION])[PARTITION] - self._read() < BACKLOG:
                self.send_window()
            if service.step():
                times.append(time.perf_counter())
        events, cpu_s = self._read() - first, time.process_time() - cpu_s
        return events / (times[-1] - times[0]), events / cpu_s, float(np.diff(times).max())

    def _read(self) -> int:
        """The broker forgets what has been committed."""
        return self._log.first_offsets([PARTITION])[PARTITION]


def lengthen_history(path: Path, windows: int) -> None:
    """Copies the judged windows back in time, which is far quicker than judging that many."""
    with closing(sqlite3.connect(path)) as db, db:
        cursor = db.execute("SELECT * FROM driftgauge_windows WHERE stage != 'filling' ORDER BY start_ms")
        names = [column[0] for column in cursor.description]
        rows = [dict(zip(names, row, strict=True)) for row in cursor]
        for back in range(1, windows - len(rows) + 1):
            start_ms = rows[0]["start_ms"] - back * MINUTE_MS
            row = rows[-back % len(rows)] | {"start_ms": start_ms, "end_ms": start_ms + MINUTE_MS}
            db.execute(
                f"INSERT INTO driftgauge_windows VALUES ({', '.join('?' * len(row))})", list(row.values())
            )


def view(url: str, viewers: int, is_on) -> None:
    """Asks for what that many open pages would, from a process of its own."""
    while is_on.wait():
        for path in ["status.json", "model.json?name=m"] * viewers:
            request = urllib.request.Request(f"{url}/page/{path}", headers={"Accept-Encoding": "gzip"})
            with urllib.request.urlopen(request) as reply:
                reply.read()
        time.sleep(1)


def seconds_to_open(url: str) -> float:
    with launched() as browser:
        started = time.perf_counter()
        visit = Visit(browser, url, ready="#heat .main-svg")
        visit.page.evaluate("new Promise(requestAnimationFrame)")
        assert not visit.errors, visit.errors
        return time.perf_counter() - started


def measure_file(store: Store, path: Path) -> None:
    found, started = findings(store, "m"), time.perf_counter()
    Report({"m": found}).save(path)
    written = f"{path.stat().st_size / 1e6:.1f} MB, made in {time.perf_counter() - started:.1f} s"
    windows = sum(len(judged.windows) for judged in found.by_plan)
    print(f"file of {windows:,} windows: {written}, opens in {seconds_to_open(path.as_uri()):.1f} s")


def measure_serving(feed: Feed, service, url: str, viewers: int, rounds: int) -> None:
    """From a cold start, which costs most: the page is still reading its history."""
    spawn = multiprocessing.get_context("spawn")
    is_on = spawn.Event()
    spawn.Process(target=view, args=(url, viewers, is_on), daemon=True).start()
    runs = {"no viewer": [], f"{viewers} viewers": []}
    for _ in range(rounds):
        runs["no viewer"].append(feed.consume(service, 5))
        is_on.set()
        runs[f"{viewers} viewers"].append(feed.consume(service, 10))
        is_on.clear()
    for name, each in runs.items():
        rates, cpu_rates, pauses = zip(*each, strict=True)
        spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
        print(f"{name:>20}: {median(rates):,.0f} events/s ({spread}),", end=" ")
        print(f"{median(cpu_rates):,.0f} a CPU-second, longest batch {max(pauses):.2f} s")
    print(f"the live page opens in {seconds_to_open(url):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("features", 200), ("windows", 10_000), ("viewers", 5), ("rounds", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    logging.getLogger("stream").setLevel(logging.ERROR)
    values = np.random.default_rng(0).normal(size=(10_000 + EVENTS_A_WINDOW, options.features)).round(3)
    frame = pd.DataFrame(values).add_prefix("feature_")
    with TemporaryDirectory() as name:
        folder = Path(name)
        frame[EVENTS_A_WINDOW:].to_parquet(folder / "reference.parquet")
        model = {
            "topic": PARTITION.topic,
            "window": "1m",
            "reference": {"file": str(folder / "reference.parquet")},
            "fields": {"timestamp": "timestamp"},
            "features": dict.fromkeys(frame, "numeric"),
        }
        config = load_config({"listen": "127.0.0.1:0", "models": {"m": model}})
        broker = MemoryBroker({PARTITION.topic: 1}, wall_clock_ms)
        feed = Feed(broker, frame[:EVENTS_A_WINDOW])
        with (
            closing(Store(f"sqlite:///{folder / 'store.db'}")) as store,
            served(config, store, broker) as (server, url),
        ):
            feed.consume(server.service, 15)  # until some windows are judged
            lengthen_history(folder / "store.db", options.windows)
            measure_file(store, folder / "report.html")
            measure_serving(feed, server.service, url, options.viewers, options.rounds)


if __name__ == "__main__":
    main()

"""A running service with little to do: its CPU, how soon a window is on /metrics, and what a scrape takes."""

import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event

from benchmarks import race
from benchmarks.shapes import Shape
from stream.sources.files.as_json import to_json
from stream.store.database import Store
from stream.windows.life import JUDGED, Stage
from tests.support.processes import DRIFTGAUGE, free_port, get, running, status_of, wait_for

WINDOW_S, GRACE_S, EVENTS_A_SECOND, WATCH_S = 10, 4, 20, 10
PATIENCE_S = 600  # the largest fleet keeps the service's core busy
CASES = (
    ("1 model", Shape(), "confluent"),
    ("1 model, kafka-python", Shape(), "kafka-python"),
    ("1 model, 500 features", Shape(features=500), "confluent"),
    ("100 models", Shape(models=100), "confluent"),
    ("500 models", Shape(models=500), "confluent"),
)


def scrape(url: str) -> str:
    return get(f"{url}/metrics", PATIENCE_S)


def trickle(kafka, topic: str, shape: Shape, stop: Event) -> None:
    producer, tails = kafka.producer(), to_json(shape.table(0, 2000).drop_columns("timestamp"))
    for number, tail in enumerate(tails * 10):
        if stop.wait(1 / EVENTS_A_SECOND):
            break
        event = b'{"timestamp":%d,%s' % (time.time() * 1000, tail[1:])
        producer.produce(topic, event, partition=number % race.PARTITIONS)
    producer.flush()


def share_of_a_core(pid: int) -> str:
    def cpu_s() -> float:
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    before_s = cpu_s()
    time.sleep(WATCH_S)
    return f"{(cpu_s() - before_s) / WATCH_S:.1%}"


def next_delay_s(url: str, store: Store, model: str) -> tuple[float, float]:
    """From the next moment at which a window can close to the end of a scrape that shows it, and that scrape.

    It watches the store for when to scrape: scraping without a pause would take the service's one core.
    """

    def is_judged() -> bool:
        with store.read(model) as transaction:
            newest = transaction.windows.newest(JUDGED)
        return newest and newest.window.end_ms >= 1000 * end_s

    def is_shown() -> bool:
        """Parsing the whole of a fleet's scrape would take longer than making it."""
        found = re.search(rf'\ndriftgauge_window_end_timestamp_seconds{{model="{model}"}} (.+)', scrape(url))
        return found and float(found[1]) >= end_s

    end_s = (time.time() - GRACE_S) // WINDOW_S * WINDOW_S + WINDOW_S
    time.sleep(end_s + GRACE_S - time.time())
    wait_for(is_judged, PATIENCE_S, every_s=0.02)
    judged_s = time.time()
    wait_for(is_shown, PATIENCE_S)  # the last scrape's answer may still be served for a few seconds
    scraped_s = time.time()
    return scraped_s - end_s - GRACE_S, scraped_s - judged_s


def has_closed_all(store: Store, model: str) -> bool:
    with store.read(model) as transaction:
        return not transaction.windows.oldest(Stage.FILLING, 1)


def scrape_s(url: str) -> float:
    started = time.perf_counter()
    scrape(url)
    return time.perf_counter() - started


def measure(kafka, shape: Shape, client: str) -> list[str]:
    topic, listen, stop = kafka.topic(race.PARTITIONS), f"127.0.0.1:{free_port()}", Event()
    models, url = shape.configs(topic, window=f"{WINDOW_S}s", grace=f"{GRACE_S}s"), f"http://{listen}"
    config = race.config_for(kafka, models, listen=listen, kafka_client=client)
    *_, last = models
    with TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        race.write_project(Path(folder), config, shape.reference())
        with running([*DRIFTGAUGE, "run"], folder, stderr=subprocess.DEVNULL) as service:
            wait_for(lambda: status_of(f"{url}/-/ready") == 200, PATIENCE_S)
            wait_for(
                lambda: scrape(url).count("\ndriftgauge_reference_rows") == len(models),
                PATIENCE_S,
                every_s=5,
            )
            threads.submit(trickle, kafka, topic, shape, stop)
            with closing(Store(f"sqlite:///{folder}/driftgauge.db")) as store:
                try:
                    busy = share_of_a_core(service.pid)
                    closings = [next_delay_s(url, store, last) for _ in range(3)]
                    scraped_s = median(scrape_s(url) for _ in range(9))
                finally:
                    stop.set()
                time.sleep(WINDOW_S)  # the last events are written
                wait_for(lambda: has_closed_all(store, last), PATIENCE_S)
            time.sleep(WATCH_S / 2)  # so that the watch holds one of the writes that an idle service makes
            idle, series = share_of_a_core(service.pid), scrape(url).count("\ndriftgauge_")
            peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{service.pid}/status").read_text())[1])
    delay_s, first_s = map(median, zip(*closings, strict=True))
    return [
        idle,
        busy,
        f"{delay_s:.2f} s",
        f"{series:,}",
        f"{first_s:.2f} s",
        f"{scraped_s:.2f} s",
        f"{peak_kb / 1024:.0f} MB",
    ]


def main() -> None:
    cases = race.chosen({name: rest for name, *rest in CASES}, __doc__)
    race.heading(
        "Service",
        "Idle CPU",
        "CPU on a trickle",
        "Window on `/metrics`",
        "Series",
        "Its first scrape",
        "Later ones",
        "Memory",
    )
    with race.broker() as kafka:
        for name, (shape, client) in cases.items():
            race.row(name, *measure(kafka, shape, client))


if __name__ == "__main__":
    main()

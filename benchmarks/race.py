"""Running contestants in processes of their own, against one broker."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow.parquet

from benchmarks.events import events, model_config
from benchmarks.shapes import Shape
from stream.sources.files.as_json import to_json
from tests.support.kafka import KafkaServer
from tests.support.processes import DRIFTGAUGE, ROOT

PARTITIONS = 4
_TIME_A_CHILD = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
# Every contestant gets the allocator settings that driftgauge gives itself.
_LIKE_DRIFTGAUGE = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20)}


def fill(kafka, rows: int, table=events, encode=to_json, step: int = 100_000) -> str:
    topic = kafka.topic(PARTITIONS)
    for first in range(0, rows, step):
        messages = encode(table(first, min(step, rows - first)))
        kafka.send(topic, messages, PARTITIONS, **{"linger.ms": 100})
    return topic


def config_for(kafka, models: dict, **settings) -> dict:
    return {"kafka": {"bootstrap.servers": kafka.address}, "models": models, **settings}


def config_of_shape(kafka, shape: Shape) -> dict:
    """For a new topic that holds its events."""
    step = min(2_000_000 // shape.features, 50_000_000 // (shape.padding + 1))
    return config_for(kafka, shape.configs(fill(kafka, shape.events, shape.table, to_json, step)))


def run_shape(kafka, shape: Shape) -> dict:
    return run("service", {"events": shape.events}, config_of_shape(kafka, shape), shape.reference())


def job_for(kafka, topic: str, events: int, **model) -> tuple[dict, dict]:
    """What a contestant is told, and driftgauge's config."""
    config = config_for(kafka, {"m": model_config(topic) | model})
    return {"servers": kafka.address, "topic": topic, "events": events}, config


def run(contestant: str, job: dict, config: dict, reference, python: str = sys.executable) -> dict:
    """Starting from an empty store."""
    with TemporaryDirectory() as name:
        path = write_project(Path(name), config, reference)
        return measure(contestant, Path(name), {**job, "config": str(path)}, python)


def write_project(folder: Path, config: dict, reference) -> Path:
    pyarrow.parquet.write_table(reference, folder / "reference.parquet")
    (folder / "driftgauge.yaml").write_text(json.dumps(config))
    return folder / "driftgauge.yaml"


def measure(contestant: str, folder: Path, job: dict, python: str = sys.executable, *arguments: str) -> dict:
    """Its events per CPU-second and peak memory."""
    (folder / "job.json").write_text(json.dumps(job))
    command = [python, "-m", f"benchmarks.contestants.{contestant}", folder / "job.json", *arguments]
    environment = os.environ | _LIKE_DRIFTGAUGE | {"PYTHONPATH": str(ROOT)}
    return json.loads(
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE).stdout
    )


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def command(folder: Path, *arguments: str) -> Cost:
    """Through a small process, since a child's peak memory starts at its parent's."""
    wrapped = [sys.executable, "-c", _TIME_A_CHILD, *DRIFTGAUGE, *arguments]
    done = subprocess.run(wrapped, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Cost(*map(float, done.stdout.split()[-3:]))


def chosen(cases: dict, description: str, on_request: dict | None = None) -> dict:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="*", help="the cases whose names hold one of these")
    only = parser.parse_args().only
    if not only:
        return cases
    return {
        name: case
        for name, case in (cases | (on_request or {})).items()
        if any(part in name for part in only)
    }


@contextmanager
def broker() -> Iterator[KafkaServer]:
    with TemporaryDirectory() as folder:
        kafka = KafkaServer.named_or_started(Path(folder))
        try:
            yield kafka
        finally:
            kafka.stop()


def middle_and_range(rates: list[float]) -> tuple[str, str]:
    return f"{median(rates):,.0f}", f"{min(rates):,.0f}-{max(rates):,.0f}"


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)

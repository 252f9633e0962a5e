"""Running contestants in processes of their own, against one broker."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet

from benchmarks.events import events, model_config
from stream.sources.files.as_json import to_json
from tests.support.kafka import KafkaServer
from tests.support.processes import ROOT

PARTITIONS = 4
# Every contestant gets the allocator settings that driftgauge gives itself.
_LIKE_DRIFTGAUGE = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20)}


def fill(kafka, rows: int, table=events, encode=to_json, step: int = 100_000) -> str:
    topic = kafka.topic(PARTITIONS)
    for first in range(0, rows, step):
        messages = encode(table(first, min(step, rows - first)))
        kafka.send(topic, messages, PARTITIONS, **{"linger.ms": 100})
    return topic


def job_for(kafka, topic: str, events: int, **model) -> tuple[dict, dict]:
    """What a contestant is told, and driftgauge's config."""
    config = {"kafka": {"bootstrap.servers": kafka.address}, "models": {"m": model_config(topic) | model}}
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


@contextmanager
def broker() -> Iterator[KafkaServer]:
    with TemporaryDirectory() as folder:
        kafka = KafkaServer.named_or_started(Path(folder))
        try:
            yield kafka
        finally:
            kafka.stop()


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)

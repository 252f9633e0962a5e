"""Running contestants in processes of their own, against one broker."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet

from benchmarks.events import events, model_config
from stream.sources.files.as_json import to_json
from tests.support.processes import ROOT

PARTITIONS = 4
# Every contestant gets the allocator settings that driftgauge gives itself.
_LIKE_DRIFTGAUGE = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20)}


def fill(kafka, rows: int, table=events, encode=to_json) -> str:
    topic = kafka.topic(PARTITIONS)
    for first in range(0, rows, 100_000):
        messages = encode(table(first, min(100_000, rows - first)))
        kafka.send(topic, messages, PARTITIONS, **{"linger.ms": 100})
    return topic


def job_for(kafka, topic: str, events: int, **model) -> tuple[dict, dict]:
    """What a contestant is told, and driftgauge's config."""
    config = {"kafka": {"bootstrap.servers": kafka.address}, "models": {"m": model_config(topic) | model}}
    return {"servers": kafka.address, "topic": topic, "events": events}, config


def run(contestant: str, job: dict, config: dict, reference, python: str = sys.executable) -> dict:
    """Its events per CPU-second and peak memory, starting from an empty store."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        pyarrow.parquet.write_table(reference, folder / "reference.parquet")
        (folder / "driftgauge.yaml").write_text(json.dumps(config))
        (folder / "job.json").write_text(json.dumps({**job, "config": str(folder / "driftgauge.yaml")}))
        command = [python, "-m", f"benchmarks.contestants.{contestant}", folder / "job.json"]
        environment = os.environ | _LIKE_DRIFTGAUGE
        return json.loads(
            subprocess.run(command, cwd=ROOT, env=environment, check=True, stdout=subprocess.PIPE).stdout
        )

"""Model servers' messages in a real broker, from `init` to the figures."""

import subprocess
import sys
import uuid

import pandas as pd
import pytest
import yaml

import stream
from tests.support.crashing import CRASHED
from tests.support.frames import assert_same_results
from tests.support.marks import quick_first
from tests.support.processes import ROOT, driftgauge
from tests.support.project import Project
from tests.support.servers import FEATURES, FLAT, model_for, records_of, rows_of

ONE_OF_EACH = ["kserve v1", "seldon", "mlflow split", "sagemaker csv"]
ROWS = rows_of(900, every_s=60)


def topics_for(kafka, kind):
    stem = f"seldon.default.model.{uuid.uuid4().hex[:8]}"
    return (
        [kafka.topic(3, f"{stem}.{side}") for side in ("inputs", "outputs")]
        if kind == "seldon"
        else [kafka.topic(3)]
    )


def send(kafka, topics, records, random):
    producer, times = kafka.producer(), dict(zip(ROWS["call"], pd.to_datetime(ROWS["time"]), strict=True))
    for value, key, headers, is_response in records:
        time = {"timestamp": round(times[key.decode()].timestamp() * 1000)} if key else {}
        producer.produce(topics[is_response], value, key, int(random.integers(3)), headers=headers, **time)
    assert producer.flush(60) == 0


@pytest.mark.parametrize("kind", quick_first(1, ONE_OF_EACH))
def test_init_check_and_run_need_only_the_names(kafka, tmp_path, random, kind):
    send(kafka, topics := topics_for(kafka, kind), records_of(kind, ROWS), random)
    driftgauge("init", "--topic", topics[0], "--bootstrap-servers", kafka.address, cwd=tmp_path)
    text = (tmp_path / "driftgauge.yaml").read_text()
    for at, name in enumerate(FEATURES):
        text = text.replace(f"x{at}", name)
    (tmp_path / "driftgauge.yaml").write_text(text)
    assert list(next(iter(yaml.safe_load(text)["models"].values()))["features"].items()) == [
        *FEATURES.items()
    ]
    assert "0 problems" in driftgauge("check", cwd=tmp_path).stdout
    driftgauge("run", "--once", cwd=tmp_path)
    driftgauge("history", "--window", "all", "-o", "out.csv", cwd=tmp_path)
    means = pd.read_csv(tmp_path / "out.csv").query("metric == 'mean'").set_index("field")
    assert means["value"].to_dict() == pytest.approx(ROWS[["age", "income", "score"]].mean().to_dict())
    assert set(means["events"]) == {len(ROWS)}


@pytest.mark.parametrize(
    "kind, client",
    quick_first(1, zip(ONE_OF_EACH, ["confluent", "kafka-python"] * 2, strict=True)),
)
def test_each_row_counts_once_though_the_process_dies(kafka, tmp_path, random, kind, client):
    topics, reference = topics_for(kafka, kind), rows_of(1000, seed=1).drop(columns="time")
    project = Project(tmp_path, kafka, client, 1, reference, topic=topics, window="1h", **model_for(kind))
    project.config["kafka"]["group.instance.id"] = "same"  # so that no session has to time out
    project.write_config()
    records = records_of(kind, ROWS)
    records = [records[at] for at in random.permutation(len(records))]
    for part, step in enumerate(("before the commit", "after the commit, before telling Kafka")):
        send(kafka, topics, records[part::3], random)
        command = [sys.executable, "-P", ROOT / "tests/support/crashing.py", "run", step]
        assert subprocess.run(command, cwd=tmp_path, timeout=120).returncode == CRASHED
    send(kafka, topics, records[2::3], random)
    project.run("run", "--once")
    flat = stream.replay(ROWS, {"models": {"m": FLAT | {"window": "1h"}}}, reference=reference)
    assert_same_results(project.results("history"), flat.results)

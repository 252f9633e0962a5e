"""A store with a model of each shape, whose alerts are all open. Run this to add a format's fixture."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from stream.store.migrations import CURRENT
from tests.support.driver import Driver
from tests.support.frames import in_windows
from tests.support.scored import X, scored, with_ids

EVENTS, WINDOWS, SENT, LABELLED = 400, 9, 6 * 400 + 100, 5 * 400 + 50
TIMED = {"id": "id", "timestamp": "timestamp"}
MODELS = {
    "inputs": {"features": X | {"count": "numeric", "g": "categorical"}},
    "binary": {
        "fields": TIMED | {"score": "p", "decision": "refused", "label": "defaulted"},
        "features": X,
        "favourable": 0,
        "groups": {"g": {}, "age": {"cuts": [30], "baseline": ">=30"}},
        "intersections": [["g", "age"]],
    },
    "classes": {
        "task": "multiclass",
        "features": {"score": {"type": "numeric", "from": "y"}},
        "fields": TIMED | {"decision": "kind", "label": "true_kind"},
        "labels": {"topic": "labels", "wait": "1h"},
    },
    "quantity": {
        "task": "regression",
        "fields": TIMED | {"decision": "x", "label": "amount"},
        "features": {"y": "numeric"},
    },
}


def _rows(random, count, has_moved):
    frame, kinds = (
        scored(random, count, shift=has_moved, concept=has_moved),
        np.array(["true", "false", "maybe"]),
    )
    kind, g = random.integers(3, size=count), random.choice(["a", "b"], count)
    return frame.assign(
        count=random.poisson(0.05 + has_moved, count),
        g=g,
        age=random.integers(18, 60, count),
        decision=np.where(has_moved & (g == "b"), 1, frame["decision"]),
        kind=kinds[kind],
        true_kind=kinds[(kind + (random.random(count) < 0.2 + 0.3 * has_moved)) % 3],
        amount=frame["x"] + random.normal(2 * has_moved, 1, count),
    ).rename(columns={"score": "p", "decision": "refused", "label": "defaulted"})


def events():
    random = np.random.default_rng(1)
    return with_ids(in_windows(*(_rows(random, EVENTS, at >= 1) for at in range(WINDOWS)), every="1min"))


def send(driver, decisions, labels):
    driver.produce_frame(events()[decisions].drop(columns="true_kind"))
    driver.produce_frame(events()[labels][["id", "true_kind"]], topic="labels")


def driver_for(folder, store_url, reference):
    """With the first part of the events in its broker."""
    return Driver(
        folder,
        store_url,
        reference=reference,
        topics={"labels": 1},
        fill=lambda driver: send(driver, slice(SENT), slice(LABELLED)),
        models=MODELS,
    )


def tables(driver):
    return {
        name: pd.concat([getattr(driver.report(model), name) for model in MODELS], ignore_index=True)
        for name in ("results", "incidents")
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        file, stem = Path(name) / "driftgauge.db", Path(__file__).with_name("formats") / "shapes" / CURRENT
        driver = driver_for(Path(name), f"sqlite:///{file}", _rows(np.random.default_rng(0), 1000, False))
        driver.wait(10)
        for table, frame in tables(driver).items():
            frame.to_parquet(f"{stem}.{table}.parquet", compression="zstd")
        driver.store.close()
        Path(f"{stem}.db.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))

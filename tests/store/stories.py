"""The story behind the stored fixtures. When the format changes, run this to add one; keep the older ones."""

import gzip
import tempfile
from pathlib import Path

import numpy as np

from stream.pipeline.accept import accept
from stream.store.migrations import CURRENT
from tests.support.driver import Driver
from tests.support.frames import in_windows
from tests.support.scored import OUTPUTS, X, scored, with_ids

EVENTS = 300
SENT, LABELLED = 6 * EVENTS + 100, 4 * EVENTS + 50
KEY = ["start", "metric", "field", "group"]
MODEL = {
    "fields": {"id": "id", "timestamp": "timestamp", **OUTPUTS},
    "features": X | {"g": "categorical"},
    "favourable": 1,
    "groups": {"g": {"baseline": "a"}},
    "labels": {"topic": "labels", "wait": "1h"},
}


def _rows(random, count, shift=0, y=0):
    frame = scored(random, count, shift=shift)
    return frame.assign(y=frame["y"] + y, g=random.choice(["a", "b"], count))


def _events():
    random = np.random.default_rng(1)
    return with_ids(
        in_windows(
            *(_rows(random, EVENTS, 1 * (at >= 1), 1 * (4 <= at < 7)) for at in range(10)), every="1min"
        )
    )


def _send(driver, events, labels):
    driver.produce_frame(_events()[events].drop(columns="label"))
    driver.produce_frame(_events()[labels][["id", "label"]], topic="labels")


def driver_for(folder, store_url, reference):
    """With the first part of the story in its broker."""
    return Driver(
        folder,
        store_url,
        1,
        reference,
        topics={"labels": 1},
        fill=lambda driver: _send(driver, slice(0, SENT), slice(0, LABELLED)),
        **MODEL,
    )


def carry_on(driver):
    _send(driver, slice(SENT, None), slice(LABELLED, None))
    driver.skip(600)
    driver.wait(2)
    driver.skip(120)
    driver.wait(5)


def write_fixture():
    with tempfile.TemporaryDirectory() as name:
        driver = driver_for(
            Path(name), f"sqlite:///{name}/driftgauge.db", _rows(np.random.default_rng(0), 1000)
        )
        stem = Path(__file__).with_name("formats") / CURRENT
        driver.wait(10)
        driver.skip(20)
        with driver.store.write("m") as transaction:
            accept(
                transaction,
                next(each for each in transaction.incidents() if each.key.field == "x"),
                "intended",
            )
        driver.report().results.to_parquet(f"{stem}.parquet")
        driver.store.close()
        Path(f"{stem}.db.gz").write_bytes(gzip.compress((Path(name) / "driftgauge.db").read_bytes(), mtime=0))


if __name__ == "__main__":
    write_fixture()

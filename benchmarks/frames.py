"""`stream.replay` on a DataFrame beside NannyML and Evidently, on the same columns and windows."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet

from benchmarks import race
from benchmarks.shapes import Shape

_EVIDENTLY_WINDOWS = 2
SHAPES = (
    Shape(10_000, features=5, per_window=1000),
    Shape(200_000, per_window=10_000),
    Shape(2_000_000, per_window=200_000),
    Shape(50_000, features=200, per_window=10_000),
    Shape(20_000, features=5, per_window=100),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    peers = parser.parse_args().peers
    race.heading("Rows", "Features", "Windows", "CPU-seconds", "NannyML takes", "Evidently takes")
    for shape in SHAPES:
        with TemporaryDirectory() as name:
            job = {"events": shape.events, "per_window": shape.per_window, "features": shape.types}
            for key, table in (("reference", shape.reference()), ("frame", shape.table(0, shape.events))):
                job[key] = f"{name}/{key}.parquet"
                pyarrow.parquet.write_table(table, job[key])
            ours = race.measure("frames", Path(name), job, sys.executable, "driftgauge")["rate"]
            # Evidently makes a report for each window, so a few give its rate. All would take an hour.
            few = job | {"events": _EVIDENTLY_WINDOWS * shape.per_window}
            theirs = [
                race.measure("frames", Path(name), each, peers, library)["rate"]
                for library, each in (("nannyml", job), ("evidently", few))
            ]
        sizes = (f"{each:,}" for each in (shape.events, shape.features, shape.windows))
        race.row(*sizes, f"{shape.events / ours:.3f}", *(f"{ours / each:.1f}x" for each in theirs))


if __name__ == "__main__":
    main()

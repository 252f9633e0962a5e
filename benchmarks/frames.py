"""`stream.replay` on a DataFrame beside NannyML and Evidently, on the same columns and windows."""

import argparse
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyarrow.parquet

from benchmarks import race
from benchmarks.shapes import Shape

_ROUNDS, _EVIDENTLY_WINDOWS = 3, 2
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
    contestants = [
        (python, f"{library}{work}")
        for work in ("", "_estimating")
        for python, library in ((sys.executable, "driftgauge"), (peers, "nannyml"))
    ]
    race.heading(
        "Rows", "Features", "Windows", "CPU-seconds", "NannyML takes", "With estimates", "Evidently takes"
    )
    for shape in SHAPES:
        with TemporaryDirectory() as name:
            job = {"events": shape.events, "per_window": shape.per_window, "features": shape.types}
            for key, table in (("reference", shape.reference()), ("frame", shape.table(0, shape.events))):
                job[key] = f"{name}/{key}.parquet"
                pyarrow.parquet.write_table(table, job[key])
            rounds = [
                [
                    race.measure("frames", Path(name), job, python, library)["rate"]
                    for python, library in contestants
                ]
                for _ in range(_ROUNDS)
            ]
            ours, nannyml, estimating, its_estimating = map(median, zip(*rounds, strict=True))
            # Evidently makes a report for each window, so a few give its rate. All would take an hour.
            few = job | {"events": _EVIDENTLY_WINDOWS * shape.per_window}
            evidently = race.measure("frames", Path(name), few, peers, "evidently")["rate"]
        sizes = (f"{each:,}" for each in (shape.events, shape.features, shape.windows))
        ratios = ours / nannyml, estimating / its_estimating, ours / evidently
        race.row(*sizes, f"{shape.events / ours:.3f}", *(f"{each:.1f}x" for each in ratios))


if __name__ == "__main__":
    main()

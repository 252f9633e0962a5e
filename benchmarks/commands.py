"""Each command and function as a user calls it, on a small and a large input. Start-up is included."""

import gzip
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet

import detectors
from benchmarks import race
from benchmarks.shapes import Shape
from stream.sources.files.as_json import to_json

SHAPES = (Shape(1000, per_window=100), Shape(1_000_000, per_window=1000))
COMMANDS = (
    "--help",
    *(f"replay events.{ending}" for ending in ("parquet", "csv", "csv.gz", "jsonl", "json")),
    *(f"replay events.parquet -o out.{ending}" for ending in ("parquet", "csv", "jsonl", "html")),
    "init events.csv -c inferred.yaml",
    "check events.parquet",
    "compare reference.parquet events.parquet",
    "send events.parquet --topic {topic}",
    "run --once",
    "history",
    "history -o out.parquet",
    "history -o out.html",
    "incidents",
    "changes",
)


def write_files(folder: Path, shape: Shape) -> None:
    table = shape.table(0, shape.events)
    pyarrow.parquet.write_table(table, folder / "events.parquet")
    pyarrow.csv.write_csv(table, folder / "events.csv")
    (folder / "events.csv.gz").write_bytes(gzip.compress((folder / "events.csv").read_bytes(), 1))
    rows = to_json(table)
    (folder / "events.jsonl").write_bytes(b"\n".join(rows))
    (folder / "events.json").write_bytes(b"[" + b",\n".join(rows) + b"]")


def time_commands(kafka, shape: Shape) -> list[str]:
    topic = kafka.topic(race.PARTITIONS)
    with TemporaryDirectory() as name:
        race.write_project(Path(name), race.config_for(kafka, shape.configs(topic)), shape.reference())
        write_files(Path(name), shape)
        found = [race.command(Path(name), *each.format(topic=topic).split()) for each in COMMANDS]
    return [f"{each.wall_s:.2f} s, {each.peak_mb:.0f} MB" for each in found]


def time_functions(size: int) -> dict[str, float]:
    random = np.random.default_rng(0)
    before, after, grid = random.normal(size=size), random.normal(size=size), np.linspace(0, 1, size)
    frame = pd.DataFrame(random.integers(2, size=(size, 2)), columns=["group", "label"])
    calls = {
        "population_stability_index": (before, after),
        "page_hinkley_test": (after, 0.005, np.inf),
        "rolling_fairness_gap": (frame, "group", "label"),
        "concept_shift": (grid, grid, grid**2, np.ones(size)),
    }
    return {
        name: min(timeit.repeat(lambda name=name: getattr(detectors, name)(*calls[name]), number=1, repeat=3))
        for name in calls
    }


def main() -> None:
    small, large = time_functions(1000), time_functions(1_000_000)
    race.heading("Function", "1,000 values", "1,000,000 values")
    for name in small:
        race.row(f"`{name}`", *(f"{1000 * each[name]:.1f} ms" for each in (small, large)))
    with race.broker() as kafka:
        columns = [time_commands(kafka, shape) for shape in SHAPES]
    race.heading("Command", *(f"{each.events:,} events, {each.windows:,} windows" for each in SHAPES))
    for command, *cells in zip(COMMANDS, *columns, strict=True):
        race.row(f"`{command.format(topic='T')}`", *cells)


if __name__ == "__main__":
    main()

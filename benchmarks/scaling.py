"""What ten times the events, features, models or windows cost, in the service and in `replay`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet

from benchmarks import race
from benchmarks.shapes import Shape

GROWTH = {
    "Events": (Shape(400_000, per_window=10_000), {"events": 4_000_000, "per_window": 100_000}),
    "Features": (Shape(100_000, features=50, per_window=20_000), {"features": 500}),
    "Models": (Shape(300_000, models=10), {"models": 100}),
    "Windows": (Shape(200_000, per_window=100), {"per_window": 10}),
}


def in_the_service(kafka, shape: Shape) -> tuple[float, float]:
    found = race.run_shape(kafka, shape)
    return shape.events / found["rate"], found["peak_mb"]


def in_replay(_, shape: Shape) -> tuple[float, float]:
    """Less the CPU time of starting and of fitting the reference, which would flatter the ratio."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        race.write_project(folder, {"models": shape.configs()}, shape.reference())
        pyarrow.parquet.write_table(shape.table(0, shape.events), folder / "events.parquet")
        found = race.measure("replay", folder, {"events": shape.events})
    return shape.events / found["rate"], found["peak_mb"]


def main() -> None:
    race.heading("Ten times the", "From", "In", "CPU-seconds", "Growth", "Peak memory")
    with race.broker() as kafka:
        for what, (shape, changes) in GROWTH.items():
            for where, measure in (("the service", in_the_service), ("`replay`", in_replay)):
                (small_s, small_mb), (large_s, large_mb) = (
                    measure(kafka, each) for each in (shape, replace(shape, **changes))
                )
                race.row(
                    *(what, f"{getattr(shape, what.lower()):,}", where, f"{small_s:.1f} to {large_s:.1f}"),
                    *(f"{large_s / small_s:.1f}x", f"{small_mb:.0f} to {large_mb:.0f} MB"),
                )


if __name__ == "__main__":
    main()

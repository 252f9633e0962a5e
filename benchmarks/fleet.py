"""A whole `run --once` for a hundred models over that for one, and a wide model over its own floor."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import race
from benchmarks.shapes import Shape


def whole_run(kafka, shape: Shape) -> race.Cost:
    with TemporaryDirectory() as name:
        race.write_project(Path(name), race.config_of_shape(kafka, shape), shape.reference())
        return race.command(Path(name), "run", "--once")


def main() -> None:
    race.heading("Load", "Measured", "Against", "Ratio")
    with race.broker() as kafka:
        many, one = (whole_run(kafka, Shape(models=models, routed=True)).cpu_s for models in (100, 1))
        race.row(
            "`run --once`, 100 models", f"{many:.1f} CPU-s", f"{one:.1f} for one model", f"{many / one:.1f}"
        )
        wide = Shape(events=100_000, features=500, per_window=20_000)
        config = race.config_of_shape(kafka, wide)
        job = {"servers": kafka.address, "topic": config["models"]["m0"]["topic"], "events": wide.events}
        ours, floor = (race.run(own, job, config, wide.reference())["rate"] for own in ("service", "floor"))
        race.row(
            "500 features", f"{ours:,.0f} a CPU-second", f"{floor:,.0f} for its floor", f"{ours / floor:.2f}"
        )


if __name__ == "__main__":
    main()

"""Events per CPU-second, side by side: one real broker, the same events, and the contestants in turn."""

import argparse
import sys
from statistics import median

from benchmarks import race
from benchmarks.events import events, peer_plan

FAST, PLAIN = "driftgauge, confluent-kafka", "driftgauge, kafka-python"
RATIOS = [
    (FAST, "bare loop"),
    (FAST, "Quix Streams + River"),
    (FAST, "floor: client and decoder"),
    (PLAIN, "Quix Streams + River"),
    (PLAIN, "kafka-python alone"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--events", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="*", help="run only the contestants whose names hold one of these")
    options = parser.parse_args()
    contestants = {
        FAST: ("service", "confluent", sys.executable),
        "bare loop": ("bare_loop", "auto", options.peers),
        "floor: client and decoder": ("floor", "auto", sys.executable),
        "Quix Streams + River": ("quix_river", "auto", options.peers),
        PLAIN: ("service", "kafka-python", sys.executable),
        "kafka-python alone": ("kafka_python_alone", "auto", sys.executable),
    }
    runs = {
        name: [] for name in contestants if not options.only or any(part in name for part in options.only)
    }
    with race.broker() as kafka:
        topic, reference = race.fill(kafka, options.events), events(10**9, 50_000)
        job, config = race.job_for(kafka, topic, options.events)
        job["plan"] = peer_plan(reference)
        for _ in range(options.rounds):
            for name, results in runs.items():
                module, client, python = contestants[name]
                results.append(race.run(module, job, config | {"kafka_client": client}, reference, python))
                print(f"{name}: {results[-1]['rate']:,.0f}", file=sys.stderr)
    report(runs)


def report(runs: dict[str, list[dict]]) -> None:
    rates = {name: [result["rate"] for result in results] for name, results in runs.items()}
    race.heading("Contestant", "Events per CPU-second", "Range", "Peak memory")
    for name, each in rates.items():
        peak_mb = max(result["peak_mb"] for result in runs[name])
        race.row(name, *race.middle_and_range(each), f"{peak_mb:.0f} MB")
    print()
    for ours, theirs in RATIOS:
        if ours in rates and theirs in rates:
            print(f"{ours} over {theirs}: {median(rates[ours]) / median(rates[theirs]):.2f}x")


if __name__ == "__main__":
    main()

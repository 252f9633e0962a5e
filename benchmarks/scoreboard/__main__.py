"""The scoreboard: seeded, through the real engine, with the peers beside it. Prints Markdown."""

import argparse
import json
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks.scoreboard import (
    causes,
    delays,
    diagnoses,
    embeddings,
    estimates,
    fairness,
    false_alerts,
    field,
    streams,
    tables,
    topics,
)
from benchmarks.scoreboard.shifts import CELLS, SHIFTS

FIRST_SEED = 1000  # the tests use those from 0


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def table(title: str, header: list[str], rows) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(cell if isinstance(cell, str) else f'{cell:.3g}' for cell in row)} |")


def quiet() -> None:
    sizes = (200, 5000, 1_000_000)
    table(
        "False alerts per 1,000 windows, independent events",
        ["Events a window", *(f"Reference of {rows:,}" for rows in sizes)],
        (
            [
                f"{events:,}",
                *(
                    false_alerts.stable(streams.independent, events, rows, seeds(20)).per_1000
                    for rows in sizes
                ),
            ]
            for events in (30, 200, 1000, 1_000_000)
        ),
    )

    table(
        "The peers' own stream",
        ["Window, reference", "False alerts per 1,000", "Windows in alert per 1,000"],
        (
            [f"{events}, {rows:,}", rate.per_1000, 1000 * rate.share_in_alert]
            for events, rows in CELLS
            for rate in [false_alerts.stable(streams.peers_stream, events, rows, seeds(100))]
        ),
    )

    def harder():
        for events, rows in ((30, 200), (200, 2000), (200, 100_000)):
            cell = f"{events} a window, reference of {rows:,}"
            yield f"Rare rates, {cell}", *false_alerts.stable(streams.rare_rates, events, rows, seeds(20))
            yield (
                f"Long-tailed categories, {cell}",
                *false_alerts.stable(streams.many_categories, events, rows, seeds(20)),
            )
            yield f"Small groups, {cell}", *fairness.small_groups(seeds(20), events, rows)
        for rate, events in ((0.1, 200), (0.95, 40)):
            yield (
                f"Impact ratio of exactly 0.8, baseline rate {rate}",
                *fairness.at_the_limit(seeds(10), rate, events),
            )
        yield "Labels in the event, 200 a window", *diagnoses.stable(seeds(10))
        yield "Cycles and wander, hourly", *false_alerts.simulated_cycles("1h", seeds(8))
        yield "Cycles and wander, daily", *false_alerts.simulated_cycles("1d", seeds(40))
        yield (
            "The same hourly, reference with no timestamps",
            *false_alerts.simulated_cycles("1h", seeds(8), dated=False),
        )

    table(
        "Harder streams",
        ["Stream", "False alerts per 1,000", "Share of windows in alert", "Incidents per 1,000"],
        harder(),
    )


def _streams() -> dict[str, list[field.Stream]]:
    return {
        "tuned": [*field.shared(), *field.packaged(tables.TUNED)],
        "untouched": [*field.packaged(tables.UNTOUCHED)],
    }


def real() -> None:
    for name, chosen in _streams().items():
        rows = []
        for stream in chosen:
            runs = seeds(3 if stream.window == "1h" else 10)
            rate, strict = (field.false_alerts(stream, runs, budget=budget) for budget in (1, 0.1))
            undated = field.false_alerts(stream, runs[:3], dated=False)
            rows.append([f"{stream.name}, {stream.window}", *rate, strict.per_1000, undated.per_1000])
        header = [
            "Stream",
            "False alerts per 1,000",
            "Share of windows in alert",
            "Incidents per 1,000",
            "A tenth of the budget",
            "No timestamps",
        ]
        table(
            f"Field test: {name} streams",
            header,
            [*rows, ["Mean", *np.mean([row[1:] for row in rows], axis=0)]],
        )


def faults() -> None:
    for name, chosen in _streams().items():
        rows, claims = [], []
        for stream in (stream for stream in chosen if stream.window == "1d"):
            found = list(field.with_faults(stream, seeds(10)))
            delays_by_fault = ([delay for own, delay, _ in found if own == fault] for fault in field.FAULTS)
            rows.append([stream.name, *(_days(np.array(each)) for each in delays_by_fault)])
            claims += [is_claimed for *_, is_claimed in found]
        table(f"Days until a fault alerts, median and worst: {name} streams", ["Stream", *field.FAULTS], rows)
        print(f"\nConcept drift was claimed in {sum(claims)} of these {len(claims)} runs.")


def _days(delays: np.ndarray) -> str:
    return ", ".join(
        f"{days:g}" if np.isfinite(days) else "never"
        for days in (np.sort(delays)[len(delays) // 2], delays.max())
    )


def undecided() -> None:
    cells = ((30, 200), (200, 2000), (1000, 5000), (1000, 1_000_000))
    rows = (
        [f"{events:,}, {size:,}", diagnoses.share_undecided(events, size, seeds(10))]
        for events, size in cells
    )
    table("Windows that are undecided on a stable stream", ["Window, reference", "Share"], rows)


def soon(peers: dict) -> None:
    def rows():
        for events, size in CELLS:
            cell = dict(peers[f"{events}, {size}"])
            river = cell.pop("River Page-Hinkley")
            for shift in SHIFTS:
                ours, oracle = delays.step(shift, events, size, seeds(100)), delays.oracle(shift, events)
                best = min(cell, key=lambda name, shift=shift: cell[name]["tuned"][shift])
                theirs = cell[best]["tuned"][shift]
                versus = (
                    f"{theirs:.3g} ({best})",
                    theirs / ours.delay,
                    river["tuned"][shift],
                    ours.delay / oracle,
                )
                yield (
                    shift,
                    f"{events}, {size:,}",
                    ours.delay,
                    *versus,
                    ours.alerts_per_incident,
                    ours.start_error,
                )

    header = [
        "Shift",
        "Window, reference",
        "driftgauge",
        "Best tuned peer",
        "Speed-up",
        "River, tuned",
        "Over the oracle",
    ]
    table("Windows until the alert", [*header, "Alerts per incident", "Error of the start"], rows())
    table(
        "The peers' false alerts per 1,000 windows at their defaults",
        ["Peer", *peers],
        (
            [name, *(f"{cell[name]['default_false_alerts']:.0f}" for cell in peers.values())]
            for name in next(iter(peers.values()))
        ),
    )


def slow_and_far() -> None:
    def ramps():
        for events, rows, window in (
            (200, 20_000, "1h"),
            (200, 200, "1h"),
            (30, 200, "1h"),
            (200, 200, "1d"),
        ):
            yield (
                f"{events} a window of {window}, reference of {rows:,}",
                delays.ramp(events, rows, seeds(50), window),
            )
        for window in ("1h", "1d"):
            yield (
                f"Windows of {window}, while cycles are being learnt",
                delays.ramp_amid_cycles(window, seeds(50)),
            )

    table(
        "A ramp of 0.5 sd over the first 100 windows", ["Stream", "Share that alert before its end"], ramps()
    )
    cases = ((0.5, 0.1, "1h"), (1, 0.1, "1h"), (3, 1, "1h"), (3, 1, "1d"), (3, 5, "1d"))
    table(
        "A step amid cycles",
        [
            "Shift, sd",
            "Daily wander, in sd within a day",
            "Window",
            "Windows until the alert",
            "Alerts per incident",
        ],
        ([*case, *delays.step_amid_cycles(*case, seeds(20))[:2]] for case in cases),
    )


def fair() -> None:
    rows = [
        ("Windows until a gap of 10 points alerts", fairness.gap_opens(seeds(50)).delay),
        ("Gap alerts per 1,000 windows when both groups move together", fairness.both_move(seeds(10))),
        (
            "Windows of 2,000 until an impact ratio of 0.65 alerts",
            fairness.past_the_limit(seeds(10), 2000).delay,
        ),
        ("The same with windows of 200", fairness.past_the_limit(seeds(10), 200).delay),
    ]
    table("Fairness", ["Check", "Result"], rows)


def kinds() -> None:
    found = {name: np.array(diagnoses.diagnoses(name, seeds(40))) for name in diagnoses.SCENARIOS}
    right = {name: np.mean(found[name] == each.truth) for name, each in diagnoses.SCENARIOS.items()}
    blamed = np.mean(
        [np.isin(found[name], ["concept_drift", "both"]) for name in diagnoses.INPUTS_ONLY_IMPERFECT]
    )
    rows = [
        *((f"Right: {name}", share) for name, share in right.items()),
        ("Right overall", np.mean(list(right.values()))),
        ("Concept drift claimed when only inputs moved, model imperfect", blamed),
        ("Absolute concept shift under no change", diagnoses.shift_under_no_change(seeds(100))),
    ]
    table("Diagnosis", ["Check", "Result"], rows)


def blame() -> None:
    for name in causes.TABLES:
        world, rows = causes.World(name), []
        for title, fault in causes.FAULTS.items():
            runs = list(causes.one_cause(world, fault, seeds(12)))
            rows.append(
                [
                    title,
                    np.mean([len(found) for found in runs]),
                    np.mean([bool(found) and found[0].cause == fault.cause for found in runs]),
                ]
            )
        table(
            f"One cause: {name}",
            ["Fault", "Changes", "Cause right"],
            [*rows, ["Mean", *np.mean([row[1:] for row in rows], axis=0)]],
        )
        table(
            f"Three features move: {name}",
            ["They are", "`field` is right", "The largest PSI is right"],
            (
                [move.__name__, *np.mean(list(causes.three_features(world, move, seeds(50))), axis=0)]
                for move in (causes.shifted, causes.redrawn)
            ),
        )


def estimated(peers: Path) -> None:
    found = pd.DataFrame(estimates.errors(peers, seeds(6)[1:]))  # the constants were settled with the first
    rows = ([*key, *own, own[0] / own[1]] for key, *own in found.groupby([0, 1]).mean().itertuples())
    table(
        "Mean error of estimates without labels", ["Data", "Metric", "driftgauge", "NannyML", "Ratio"], rows
    )


def new_topic(peers: dict) -> None:
    def rows():
        for name, use in topics.CORPORA.items():
            for events in topics.WINDOWS:
                ours, text = (embeddings.delay(name, own, events, seeds(3)) for own in ("embedding", "text"))
                best, theirs = min(peers[f"{name}, {events}"].items(), key=lambda own: own[1])
                quiet = (
                    embeddings.false_alerts(name, own, events, seeds(8)) for own in ("embedding", "text")
                )
                yield (
                    f"{name} ({use})",
                    f"{events:,}",
                    ours,
                    f"{theirs:.3g} ({best})",
                    theirs / ours,
                    text,
                    *quiet,
                )

    header = ["Sentences", "Window", "`vector`", "Evidently, tuned", "Speed-up", "`text`"]
    table("Windows until a new topic alerts", [*header, "False per 1,000: `vector`", "`text`"], rows())


def of_peer(python: Path, module: str) -> dict:
    """Their figures depend on nothing of ours, so they are kept until their module changes."""
    source = Path(__file__).with_name(f"{module}.py").read_bytes()
    if not (kept := python.parents[1] / f"{module}-{crc32(source)}.json").exists():
        kept.write_bytes(subprocess.check_output([python, "-m", f"benchmarks.scoreboard.{module}"]))
    return json.loads(kept.read_text())


PARTS = {
    "quiet": lambda _: quiet(),
    "real": lambda _: real(),
    "faults": lambda _: faults(),
    "soon": lambda peers: soon(of_peer(peers, "peers")),
    "slow": lambda _: slow_and_far(),
    "fair": lambda _: fair(),
    "kinds": lambda _: kinds(),
    "undecided": lambda _: undecided(),
    "blame": lambda _: blame(),
    "estimates": estimated,
    "topics": lambda peers: new_topic(of_peer(peers, "peer_embeddings")),
}


def printed(peers: Path, part: str) -> str:
    with redirect_stdout(StringIO()) as text:
        PARTS[part](peers)
    return text.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="the peers' Python")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    # Other ways to start a worker do not import a package's __main__.
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        for text in pool.map(partial(printed, options.peers), options.only):
            print(text, end="", flush=True)


main()

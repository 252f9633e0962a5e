"""Simulated streams. Each takes a random generator, and gives columns."""

import numpy as np
from scipy import special

from benchmarks.scoreboard.engine import START_MS, Columns, Monitor
from benchmarks.scoreboard.shifts import FEATURES
from stream.config.values import DAY_MS, HOUR_MS
from stream.plan.layout import EVENTS, EVERYONE

NUMERIC = [f"x{at}" for at in range(6)]
CATEGORIES = {"region": np.array([0.5, 0.3, 0.15, 0.05]), "product": 1 / np.arange(1, 13) / 3.1032107}


def independent(random, rows: int) -> Columns:
    """Six numeric and two categorical features, a score and a decision: 25 metrics that can alert."""
    score = random.random(rows)
    return {
        **{name: random.standard_normal(rows) for name in NUMERIC},
        **{name: random.choice(len(p), rows, p=p / p.sum()) for name, p in CATEGORIES.items()},
        "score": score,
        "decision": (score > 0.7).astype(int),
    }


def peers_stream(random, rows: int) -> Columns:
    """The normal features on which the peers are scored."""
    return {f"x{at}": random.standard_normal(rows) for at in range(FEATURES)}


def independent_summaries(random, monitor: Monitor, events: int, windows: int) -> np.ndarray:
    """What `independent` would be summarised as, drawn directly: for windows too large to simulate."""
    plan = monitor.plan
    summaries, truth = np.zeros((windows, plan.layout.size)), {}
    summaries[:, EVENTS] = events
    for bins in plan.fields:
        if bins.type == "numeric":
            below = np.clip(bins.edges, 0, 1) if bins.name == "score" else special.ndtr(bins.edges)
            p = np.diff([0, *below, 1])
        else:
            known = CATEGORIES.get(bins.name, np.array([0.7, 0.3]))
            p = (known / known.sum())[[int(each) for each in bins.categories]]
            p = np.append(p, max(0, 1 - p.sum()))
        truth[bins.name] = np.append(p, [0, 0])
        plan.counts(summaries, bins.name)[:, :-2] = random.multinomial(events, p / p.sum(), windows)
    approved = plan.counts(summaries, "decision")[:, plan.favourable[0]]
    summaries[:, plan.layout.decided[EVERYONE]] = np.outer(approved, [0, 0, 0, 0, 1]) + np.outer(
        events - approved, [0, 1, 0, 0, 0]
    )
    sums = np.column_stack([plan.counts(summaries, name) @ ranks for name, ranks in plan.ranks.items()])
    sd = np.sqrt([truth[name] @ ranks**2 - (truth[name] @ ranks) ** 2 for name, ranks in plan.ranks.items()])
    first, second = plan.pairs
    chance = random.standard_normal((windows, len(first))) * sd[first] * sd[second] * np.sqrt(events - 1)
    summaries[:, plan.layout.parts["rank_products"]] = sums[:, first] * sums[:, second] / events + chance
    return summaries


def rare_rates(random, rows: int) -> Columns:
    """A decision made once in 500, a feature missing once in 1,000, and one that is 99% zeros."""
    return {
        "x": np.where(random.random(rows) < 0.001, np.nan, random.standard_normal(rows)),
        "arrears": np.where(random.random(rows) < 0.01, random.lognormal(5, 1, rows), 0),
        "decision": (random.random(rows) < 0.002).astype(int),
    }


def many_categories(random, rows: int) -> Columns:
    """Long tails, which keep bringing categories that the reference lacks."""
    return {
        "merchant": random.zipf(1.5, rows),
        "city": np.minimum(random.geometric(0.05, rows), 150),
        "flag": (random.random(rows) < 0.02).astype(int),
    }


def cyclic(random, days: int, events_per_hour: int, wander_sd: float = 0.1) -> Columns:
    """Features with daily and weekly cycles of half a standard deviation, and days that wander."""
    hours = np.arange(days * 24)
    volume = random.poisson(events_per_hour * (1 + 0.7 * np.sin(2 * np.pi * hours / 24)))
    hour, columns = np.repeat(hours, volume), {}
    for at, name in enumerate([*NUMERIC[:4], "region", "score"]):
        wander = np.empty(days)
        wander[0] = random.standard_normal()
        for day in range(1, days):
            wander[day] = 0.5 * wander[day - 1] + np.sqrt(0.75) * random.standard_normal()
        weekend = hour // 24 % 7 >= 5
        cycle = 0.5 * np.sin(2 * np.pi * (hour + 4 * at) / 24) * np.where(weekend, 0.5, 1) + 0.3 * weekend
        columns[name] = cycle + wander_sd * wander[hour // 24] + random.standard_normal(len(hour))
    columns["region"] = np.digitize(columns["region"], [-0.5, 0.5, 1.5])
    columns["decision"] = (columns["score"] > 0.5).astype(int)
    return columns | {"time_ms": START_MS + hour * HOUR_MS}


def split(columns: Columns, days: int, dated: bool = True) -> tuple[Columns, Columns]:
    """The first days as a reference, and the rest."""
    early = columns["time_ms"] < START_MS + days * DAY_MS
    reference = {name: each[early] for name, each in columns.items() if dated or name != "time_ms"}
    return reference, {name: each[~early] for name, each in columns.items()}

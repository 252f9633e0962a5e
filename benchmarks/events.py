"""The events that every contestant reads: ten features, a score, a decision and two attributes."""

import numpy as np
import pyarrow as pa

NUMERIC = ["income", "amount", "debt_ratio", "history", "balance", "tenure", "inquiries"]
CATEGORICAL = {
    "purpose": ["car", "home", "education", "business", "other"],
    "region": ["north", "south", "east", "west"],
    "channel": ["web", "app", "branch"],
}
START_MS = 1_767_225_600_000
WINDOW_MS = 60_000
EVENTS_PER_WINDOW = 50_000


def events(first: int, rows: int) -> pa.Table:
    random, numbers = np.random.default_rng(first), np.arange(first, first + rows)
    score = random.beta(4, 2, rows).round(4)
    return pa.table(
        {
            "id": np.char.add("event-", numbers.astype(str)),
            "timestamp": pa.array(
                START_MS + numbers * WINDOW_MS // EVENTS_PER_WINDOW, pa.timestamp("ms", "UTC")
            ),
            **{name: random.lognormal(at, 0.6, rows).round(2) for at, name in enumerate(NUMERIC)},
            **{name: random.choice(values, rows) for name, values in CATEGORICAL.items()},
            "score": score,
            "decision": (score > 0.6).astype(np.int64),
            "sex": random.choice(["f", "m"], rows),
            "age": random.integers(18, 80, rows),
        }
    )


def model_config(topic: str) -> dict:
    return {
        "topic": topic,
        "window": "1m",
        "grace": "5s",
        "reference": {"file": "reference.parquet"},
        "fields": {name: name for name in ("id", "timestamp", "score", "decision")},
        "features": dict.fromkeys(NUMERIC, "numeric") | dict.fromkeys(CATEGORICAL, "categorical"),
        "favourable": 1,
        "groups": {"sex": {"baseline": "m"}, "age": {"cuts": [30]}},
    }


def peer_plan(reference: pa.Table) -> dict:
    """The bins that the peers count in."""
    deciles = np.arange(1, 10) / 10
    edges = {name: np.quantile(reference[name], deciles).tolist() for name in [*NUMERIC, "score"]}
    return {"edges": edges, "categories": CATEGORICAL | {"decision": [0, 1]}, "window_ms": WINDOW_MS}

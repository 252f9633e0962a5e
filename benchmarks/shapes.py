"""Events of any shape, spelt unlike the main race's: with epochs, long floats, whole numbers and nulls."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

START_MS, WINDOW_MS = 1_735_689_600_000, 60_000
_CATEGORIES = np.array([f"kind {letter}" for letter in "abcdefghijkl"])


@dataclass(frozen=True)
class Shape:
    events: int = 1_000_000
    features: int = 20
    per_window: int = 50_000
    models: int = 1
    routed: bool = False
    """Whether each event is for one of the models, or for them all."""
    padding: int = 0
    """Bytes of each message that no model reads."""

    @property
    def windows(self) -> int:
        return self.events // self.per_window

    @property
    def types(self) -> dict[str, str]:
        return {f"f{at}": "categorical" if at % 5 == 4 else "numeric" for at in range(self.features)}

    def table(self, first: int, rows: int) -> pa.Table:
        random, numbers = np.random.default_rng(first), np.arange(first, first + rows)
        score = random.beta(2, 3, rows)
        columns = {
            "id": np.char.add("e", numbers.astype(str)),
            "timestamp": START_MS + numbers * WINDOW_MS // self.per_window,
            "model": random.integers(self.models, size=rows),
            **{f"f{at}": self._feature(random, at, rows) for at in range(self.features)},
            "score": score,
            "decision": 1 * (score > 0.4),
            "sex": random.choice(["f", "m"], rows),
            "label": 1 * (random.random(rows) < score),
        }
        if self.padding:
            columns["trace"] = pa.repeat("x" * self.padding, rows)
        return pa.table(columns)

    def reference(self) -> pa.Table:
        undated = self.table(10**9, 20_000).drop_columns("timestamp")
        return undated.drop_columns("trace") if self.padding else undated

    def configs(self, topic: str = "events", **settings) -> dict[str, dict]:
        model = {
            "topic": topic,
            "window": "1m",
            "grace": "5s",
            "reference": {"file": "reference.parquet"},
            "fields": {name: name for name in ("timestamp", "score", "decision")},
            "features": self.types,
            "favourable": 1,
            "groups": {"sex": {"baseline": "m"}},
            **settings,
        }
        return {
            f"m{at}": model | ({"where": {"model": at}} if self.routed else {}) for at in range(self.models)
        }

    def _feature(self, random: np.random.Generator, at: int, rows: int) -> pa.Array:
        if at % 5 == 4:
            values = random.choice(_CATEGORIES, rows)
        else:
            values = random.poisson(30, rows) if at % 5 == 3 else random.normal(at, 1, rows)
        return pa.array(values, mask=(random.random(rows) < 0.02) & (at % 7 == 0))

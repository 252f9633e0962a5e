"""A simulated lender, and a story of what goes wrong with it. The same seed gives the same applicants."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats
from stream.plan.tumbling import Window

TOPIC = "decisions"
EVENTS_PER_WINDOW = 2000
REFERENCE_ROWS = 50_000
_PURPOSES = {"car": 0.35, "home": 0.25, "education": 0.15, "business": 0.15, "other": 0.1}
_MIN_APPROVED_SCORE = 0.7


@dataclass(frozen=True)
class Chapter:
    """A run of windows in the story, and how its applicants differ from the reference's."""

    title: str
    story: str
    windows: int
    income_factor: float = 1
    debt_weight: float = 1
    """How much debt really harms repayment, over what the model believes."""
    women_history_lost: float = 0


CHAPTERS = (
    Chapter("Stable", "Applicants are like those the model was audited on. Nothing should alert.", 6),
    Chapter(
        "Incomes fall",
        "A downturn cuts incomes by a fifth. The model still knows what an income means.",
        7,
        income_factor=0.8,
    ),
    Chapter(
        "The concept moves",
        "Incomes recover, but interest rates rise: the same debt now fails far more often.",
        8,
        debt_weight=2,
    ),
    Chapter(
        "A fairness gap opens",
        "A credit bureau loses history filed under former surnames, and women's scores fall.",
        8,
        debt_weight=2,
        women_history_lost=0.8,
    ),
)


def chapter_at(window_number: int) -> Chapter:
    """The chapter in which that window falls. The last chapter never ends."""
    ends = np.cumsum([chapter.windows for chapter in CHAPTERS])
    return CHAPTERS[min(int(ends.searchsorted(window_number, "right")), len(CHAPTERS) - 1)]


def model_config(topic: str, window: str, grace: str, reference_file: str) -> dict[str, Any]:
    """The lender's entry under `models` in a config."""
    return {
        "topic": topic,
        "window": window,
        "grace": grace,
        "reference": {"file": reference_file},
        "fields": {name: name for name in ("id", "timestamp", "score", "decision", "label")},
        "features": {
            **dict.fromkeys(("age", "income", "amount", "debt_ratio", "history_years"), "numeric"),
            "purpose": "categorical",
        },
        "favourable": "1",
        "groups": {"sex": {"baseline": "m"}, "age": {"cuts": [30], "baseline": ">=30"}},
    }


def reference(seed: int) -> pa.Table:
    """Applicants from before anything went wrong."""
    return applicants(np.random.default_rng([seed, 0]), REFERENCE_ROWS, CHAPTERS[0])


def window_events(seed: int, number: int, window: Window) -> pa.Table:
    """The story's events for one window, spread evenly over it."""
    rows = np.arange(EVENTS_PER_WINDOW)
    table = applicants(np.random.default_rng([seed, 1, number]), len(rows), chapter_at(number))
    times_ms = window.start_ms + rows * (window.end_ms - window.start_ms) // len(rows)
    table = table.add_column(0, "timestamp", pa.array(times_ms, pa.timestamp("ms", "UTC")))
    return table.add_column(0, "id", pa.array([f"{window.start_ms}-{row}" for row in rows]))


def applicants(random: np.random.Generator, rows: int, chapter: Chapter) -> pa.Table:
    """A label of 1 means that the loan was repaid, and a decision of 1 that it was approved."""
    is_woman = random.random(rows) < 0.45
    age = np.clip(18 + random.gamma(4, 6, rows), 18, 90).astype(np.int64)
    income = np.round(chapter.income_factor * random.lognormal(10.8, 0.4, rows), -1)
    debt_ratio = np.round(random.beta(2, 5, rows), 3)
    history = random.gamma(3, 3, rows)
    on_file = np.round(history * (1 - chapter.women_history_lost * is_woman), 1)

    def chance_of_repaying(history_years: Floats, debt_weight: float) -> Floats:
        logit = 1.4 + 1.6 * (np.log(income) - 10.8) - 3.5 * debt_weight * debt_ratio + 0.13 * history_years
        return np.asarray(1 / (1 + np.exp(-logit)))

    score = np.round(chance_of_repaying(on_file, 1), 4)
    amount = np.round(random.lognormal(9, 0.7, rows), -1)
    purpose = random.choice(list(_PURPOSES), rows, p=list(_PURPOSES.values()))
    repaid = random.random(rows) < chance_of_repaying(history, chapter.debt_weight)
    return pa.table(
        {
            "sex": np.where(is_woman, "f", "m"),
            "age": age,
            "income": income,
            "amount": amount,
            "debt_ratio": debt_ratio,
            "history_years": on_file,
            "purpose": purpose,
            "score": score,
            "decision": (score >= _MIN_APPROVED_SCORE).astype(np.int64),
            "label": repaid.astype(np.int64),
        }
    )

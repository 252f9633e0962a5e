"""A lender's table, with the awkward columns that real ones have."""

import numpy as np
import pandas as pd


def loans(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    risk = random.beta(2, 5, rows)
    return pd.DataFrame(
        {
            "application_id": [f"a{number}" for number in range(rows)],
            "decided_at": pd.date_range("2026-03-02", periods=rows, freq="5min").strftime(
                "%Y-%m-%dT%H:%M:%SZ"
            ),
            "income": random.lognormal(10, 0.5, rows).round(2),
            "age": random.integers(18, 80, rows),
            "zip": random.choice([10115, 20095, 80331, 50667, 60311, 70173, 90402], rows),
            "sex": random.choice(["f", "m"], rows),
            "notes": [f"rang them on line {number} today" for number in random.permutation(rows)],
            "month": 3,
            "score": (850 - 550 * risk).round(),
            "decision": np.where(risk > 0.45, "DECLINE", "APPROVE"),
            "outcome": np.where(random.random(rows) < risk, "default", "repaid"),
        }
    )

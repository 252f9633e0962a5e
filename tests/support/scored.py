"""A small binary model's decisions, with their labels."""

import numpy as np
import pandas as pd
from scipy.special import expit

X = {"x": "numeric", "y": "numeric"}
OUTPUTS = {"score": "score", "decision": "decision", "label": "label"}


def scored(random, rows, base=-0.5, shift=0, concept=0, flaw=0):
    x, y = random.normal(shift, 1, rows).round(5), random.normal(0, 1, rows).round(5)
    score = expit(base + x).round(6)
    label = random.random(rows) < expit(base + x + concept + flaw * (0.3 * x**2 + 0.5 * y))
    return pd.DataFrame(
        {"x": x, "y": y, "score": score, "decision": (score > 0.5).astype(int), "label": label.astype(int)}
    )


def with_ids(frame):
    return frame.assign(id=np.char.add("loan-", np.arange(len(frame)).astype(str)))

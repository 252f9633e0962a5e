"""Performance estimated without labels, against what the labels then show, beside NannyML."""

import json
import os
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.scoreboard.engine import Monitor, hourly
from stream.metrics.catalogue import decision_figures

CHUNK_ROWS, REFERENCE_ROWS, MIXES = 5000, 20_000, 8
_TRUTHS = {
    "accuracy": lambda rows: np.mean(rows["decision"] == rows["label"]),
    "auc": lambda rows: roc_auc_score(rows["label"], rows["score"]),
    "mae": lambda rows: np.mean(np.abs(rows["score"] - rows["label"])),
}


def moved_mixes(name: str, seed: int) -> pd.DataFrame:
    """A reference, and chunks of other rows. In each, one common category is ten times as likely."""
    random = np.random.default_rng(seed)
    frame = pd.read_parquet(Path(os.environ["DRIFTGAUGE_TEST_DATA"]) / f"{name}.parquet")
    frame = frame.drop(columns=["event_id", "timestamp"]).sample(frac=1, random_state=seed)
    reference, rest = frame[:REFERENCE_ROWS], frame[REFERENCE_ROWS:]
    texts = [column for column in frame if frame[column].dtype.kind not in "if"]
    shares = pd.concat({column: rest[column].value_counts(normalize=True) for column in texts})
    choices = shares.index[shares.between(0.05, 0.5)]
    chunks = [
        rest.sample(
            CHUNK_ROWS, replace=True, weights=1 + 9 * (rest[column] == value).fillna(False), random_state=seed
        )
        for column, value in choices[random.choice(len(choices), MIXES, replace=False)]
    ]
    return pd.concat(
        [reference.assign(is_reference=True), *(own.assign(is_reference=False) for own in chunks)]
    )


def errors(peers: Path, seeds: range) -> Iterator[tuple[str, str, float, float]]:
    """For each case and metric, our mean absolute error over the chunks, and NannyML's.

    A table's mixes are a case for each seed.
    """
    with TemporaryDirectory() as name:
        folder = Path(name)
        for table, seed in product(("hotel_bookings", "bank_marketing"), seeds):
            moved_mixes(table, seed).to_parquet(
                folder / f"{table.replace('_', ' ').capitalize()}, moved mixes.{seed}.parquet"
            )
        subprocess.run([peers, "-m", "benchmarks.scoreboard.peer_estimates", folder], check=True)
        for path in sorted(folder.glob("*.parquet")):
            frame, theirs = pd.read_parquet(path), json.loads(path.with_suffix(".estimates").read_text())
            reference, rest = (
                frame[frame["is_reference"] == side].drop(columns="is_reference") for side in (True, False)
            )
            ours = our_estimates(reference, rest)
            for metric, values in theirs.items():
                chunks = (rest[at * CHUNK_ROWS : (at + 1) * CHUNK_ROWS] for at in range(len(values)))
                truth = np.array([_TRUTHS[metric](chunk) for chunk in chunks])
                both = (ours[f"estimated_{metric}"][: len(truth)], values)
                yield path.name.split(".")[0], metric, *(np.mean(np.abs(own - truth)) for own in both)


def our_estimates(reference: pd.DataFrame, rest: pd.DataFrame) -> dict[str, np.ndarray]:
    def columns(frame: pd.DataFrame) -> dict[str, np.ndarray]:
        numbers = [
            name for name in frame if frame[name].dtype.kind in "if" and name not in ("decision", "agent")
        ]
        return {name: frame[name].to_numpy(float if name in numbers else None) for name in frame}

    monitor = Monitor(columns(reference), task="binary" if "decision" in reference else "regression")
    (judged,) = monitor.watch(hourly(columns(rest.assign(label=np.nan)), CHUNK_ROWS)).found.by_plan
    return {own.key.metric: own.value for own in decision_figures(monitor.plan, judged.summaries)}

"""NannyML's estimates of performance, run in the peers' environment.

Into the folder that it is given, it adds NannyML's own data sets, and an `.estimates` file for every case.
"""

import json
import os
import sys
import warnings
from pathlib import Path

os.environ.update(NML_DISABLE_USAGE_LOGGING="1")  # it would report its use to its makers

import nannyml
import pandas as pd

warnings.simplefilter("ignore")
CHUNK_ROWS = 5000
_NOT_FEATURES = {
    "id",
    "identifier",
    "timestamp",
    "period",
    "year",
    "score",
    "decision",
    "label",
    "is_reference",
}
OWN_SETS = {
    "car loans": (nannyml.load_synthetic_car_loan_dataset, "y_pred_proba", "y_pred", "repaid"),
    "work from home": (
        nannyml.load_synthetic_binary_classification_dataset,
        "y_pred_proba",
        "y_pred",
        "work_home_actual",
    ),
    "census employment": (
        nannyml.load_us_census_ma_employment_data,
        "predicted_probability",
        "prediction",
        "employed",
    ),
    "car prices": (nannyml.load_synthetic_car_price_dataset, "y_pred", None, "y_true"),
}


def own_set(load, score: str, decision: str | None, label: str) -> pd.DataFrame:
    reference, analysis, targets = load()
    parts = [
        reference.assign(is_reference=True),
        analysis.assign(is_reference=False, **{label: targets[label].to_numpy()}),
    ]
    frame = pd.concat(parts, ignore_index=True).rename(
        columns={score: "score", decision: "decision", label: "label"}
    )
    return frame.drop(columns=["id", "identifier", "timestamp", "period", "year"], errors="ignore")


def estimates(frame: pd.DataFrame) -> dict[str, list[float]]:
    reference, analysis = (
        frame[frame["is_reference"] == side].reset_index(drop=True) for side in (True, False)
    )
    shared = {"y_true": "label", "chunker": nannyml.SizeBasedChunker(CHUNK_ROWS, incomplete="drop")}
    if "decision" in frame:
        metrics = {"accuracy": "accuracy", "auc": "roc_auc"}
        estimator = nannyml.CBPE(
            y_pred_proba="score",
            y_pred="decision",
            metrics=[*metrics.values()],
            problem_type="classification_binary",
            **shared,
        )
    else:
        metrics, features = {"mae": "mae"}, [name for name in frame if name not in _NOT_FEATURES]
        estimator = nannyml.DLE(
            features, y_pred="score", metrics=["mae"], hyperparameters={"verbose": -1}, **shared
        )
    table = (
        estimator.fit(reference).estimate(analysis.drop(columns="label")).filter(period="analysis").to_df()
    )
    return {ours: table[theirs]["value"].tolist() for ours, theirs in metrics.items()}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, source in OWN_SETS.items():
        own_set(*source).to_parquet(folder / f"NannyML's {name}.parquet")
    for path in folder.glob("*.parquet"):
        path.with_suffix(".estimates").write_text(json.dumps(estimates(pd.read_parquet(path))))

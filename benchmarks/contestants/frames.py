"""One library's drift figures for every feature and window of a DataFrame. The reference is fitted too."""

import os
import sys
import warnings

# Both peers would report their use to their makers.
os.environ.update(NML_DISABLE_USAGE_LOGGING="1", DO_NOT_TRACK="1", EVIDENTLY_DISABLE_TELEMETRY="1")

import pandas as pd

from benchmarks.meter import Meter

warnings.simplefilter("ignore")
_OUTPUTS = ("score", "decision", "label")


def driftgauge(reference, frame, features, per_window):
    import stream

    model = {"window": f"{per_window} rows", "features": features}
    report = stream.replay(frame, {"models": {"m": model}}, reference=reference)
    return report.results, report.incidents


def nannyml(reference, frame, features, per_window):
    from nannyml import UnivariateDriftCalculator

    calculator = UnivariateDriftCalculator(
        list(features),
        treat_as_numerical=_of_type(features, "numeric"),
        treat_as_categorical=_of_type(features, "categorical"),
        chunk_size=per_window,
    )
    return calculator.fit(reference).calculate(frame).to_df()


def driftgauge_estimating(reference, frame, features, per_window):
    import stream

    model = {
        "window": f"{per_window} rows",
        "features": features,
        "fields": {name: name for name in _OUTPUTS},
    }
    report = stream.replay(frame.assign(label=float("nan")), {"models": {"m": model}}, reference=reference)
    return report.results, report.incidents


def nannyml_estimating(reference, frame, features, per_window):
    """The figures that driftgauge estimates, and the drift of the score and the decision too."""
    from nannyml import CBPE

    estimator = CBPE(
        metrics=["accuracy", "precision", "recall", "roc_auc"],
        y_pred_proba="score",
        y_pred="decision",
        y_true="label",
        problem_type="classification_binary",
        chunk_size=per_window,
    )
    drift = nannyml(reference, frame, features | {"score": "numeric", "decision": "categorical"}, per_window)
    return drift, estimator.fit(reference).estimate(frame.drop(columns="label")).to_df()


def evidently(reference, frame, features, per_window):
    from evidently import DataDefinition, Dataset, Report
    from evidently.presets import DataDriftPreset

    definition = DataDefinition(
        numerical_columns=_of_type(features, "numeric"), categorical_columns=_of_type(features, "categorical")
    )
    before = Dataset.from_pandas(reference, definition)
    return [
        Report([DataDriftPreset()]).run(Dataset.from_pandas(frame[at : at + per_window], definition), before)
        for at in range(0, len(frame), per_window)
    ]


def _of_type(features, kind):
    return [name for name, each in features.items() if each == kind]


def main():
    meter = Meter()
    job, run = meter.job, globals()[sys.argv[2]]
    columns = [*job["features"], *_OUTPUTS * sys.argv[2].endswith("estimating")]
    reference, frame = (pd.read_parquet(job[name])[columns] for name in ("reference", "frame"))
    # This imports, on other rows, so that nothing that it works out can be used again.
    run(reference[:777], frame[:777], job["features"], 777)
    frame = frame[: job["events"]]
    meter.start()
    run(reference, frame, job["features"], job["per_window"])
    meter.finish(len(frame))


main()

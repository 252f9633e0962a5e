"""driftgauge's `replay` of the folder's events.parquet, up to the results table."""

from pathlib import Path

from benchmarks.meter import Meter
from stream.cli import tune_process

tune_process()

from stream.config.load import load_config  # noqa: E402
from stream.offline.replay import replay  # noqa: E402
from stream.outputs.report import Report  # noqa: E402
from stream.sources.reference import fit_rows  # noqa: E402

meter = Meter()
models = load_config("driftgauge.yaml").models
for model in models.values():
    meter.leave_out(lambda model=model: fit_rows(model, model.reference.path, 0))  # as the service's is
meter.start()
found = replay([Path("events.parquet")], models)
Report(found).save("results.parquet")
meter.finish(min(each.tally.events for each in found.values()))

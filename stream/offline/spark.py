"""Replay on Spark: executors run the same summarising code, and the driver adds up and judges."""

import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stream.alerts.alert_set import AlertSet
from stream.alerts.findings import Findings
from stream.clock import wall_clock_ms
from stream.config.model import ModelConfig
from stream.config.parts import FLAT
from stream.errors import ConfigError, InputError, about_model, install
from stream.events.batch import RawBatch
from stream.offline.replay import numbered
from stream.offline.run import OfflineRun
from stream.pipeline.training import Trained
from stream.plan.plan import Plan
from stream.sources.files.columns import ColumnPicker
from stream.sources.reference import SharedReading, fit_rows, reference_file, values_in
from stream.sources.segments import with_segments
from stream.windows.life import Stage
from stream.windows.summary import WindowSummary

_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # else it refuses the timestamps that pandas writes
    "spark.sql.execution.arrow.maxRecordsPerBatch": "100000",
    "spark.ui.enabled": "false",
    "spark.log.level": "ERROR",
}


def replay_on_spark(
    master: str, files: Sequence[Path], models: Mapping[str, ModelConfig]
) -> dict[str, Findings]:
    """Gives what `replay` does for Parquet files, with one Spark job for each model."""
    if not find_spec("pyspark"):
        raise ConfigError(f"--spark: this needs pyspark. Run: {install('spark')}")
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    trained, shared = {}, SharedReading()
    for name, model in with_segments(models, values_in()).items():
        with about_model(name):
            if model.shape != FLAT:
                raise ConfigError("rows: Spark needs one row for each event. Replay these without it.")
            if not model.time_column or model.labels_come_later or not (reference := reference_file(model)):
                raise ConfigError(
                    "window: Spark needs time windows, a reference file, and any labels in the rows."
                )
            trained[name] = fit_rows(model, reference, wall_clock_ms(), shared=shared)
    shared.forget()
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # A path drops the second slash of a URL.
    paths, found = [str(file).replace(":/", "://", 1) for file in files], {}
    try:
        builder = SparkSession.builder.master(master).appName("driftgauge").config(map=dict(_SETTINGS))
        with builder.getOrCreate() as spark:
            table = spark.read.parquet(*paths)
            for name in trained:
                with about_model(name):
                    found[name] = _run(table, trained[name]).judged(", ".join(paths))
    except (PySparkException, Py4JError) as error:  # pyspark converts only the Java exceptions that it knows
        raise InputError(f"Spark failed: {_cause(error)}") from None
    return numbered(found)


def _cause(error: Exception) -> str:
    """One line. Of a Java exception it is the innermost, as those around it say only where it was caught."""
    from py4j.protocol import Py4JError

    try:
        thrown = getattr(error, "java_exception", None)
        while thrown is not None and (inner := thrown.getCause()) is not None:
            thrown = inner
        text = str(error if thrown is None else thrown.toString())
    except Py4JError, OSError:  # each of those calls goes to the JVM
        return "its Java process has ended. Check its log, and its memory."
    return text.strip().partition("\n")[0]


def _run(table: Any, trained: Trained) -> OfflineRun:
    plan, now_ms = trained.alert_set.plan, wall_clock_ms()
    picker, run = ColumnPicker(plan.config.columns, "the archive"), OfflineRun(trained, now_ms)
    chosen = table.select(*("`" + name.replace("`", "``") + "`" for name in picker.choose(table.columns)))
    task = partial(_summarise, plan.model_dump_json(by_alias=True), picker, now_ms)
    for (pickled,) in chosen.mapInArrow(task, "totals binary").localCheckpoint().toLocalIterator():
        summaries, tally = pickle.loads(pickled)
        run.add(summaries)
        run.transaction.tally.refused += tally.refused
        run.transaction.tally.skipped += tally.skipped
    return run


def _summarise(
    plan_json: str, picker: ColumnPicker, now_ms: int, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    run = OfflineRun(Trained(AlertSet(Plan.model_validate_json(plan_json)), {}, {}), now_ms)
    for batch in batches:
        run.read(RawBatch(picker.pick(pa.table(batch)), np.arange(len(batch))))
    records = run.transaction.windows.oldest(Stage.FILLING)
    summaries = [
        WindowSummary(record.window, record.summary, record.sample, record.scored) for record in records
    ]
    pickled = pickle.dumps((summaries, run.transaction.tally))
    yield pa.record_batch({"totals": pa.array([pickled], pa.binary())})

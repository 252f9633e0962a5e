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

from stream.config.model import ModelConfig
from stream.engine.clock import wall_clock_ms
from stream.engine.reference import about_model, fit_rows, reference_file
from stream.engine.replay import numbered
from stream.engine.segments import values_in, with_segments
from stream.engine.totals import Totals
from stream.errors import ConfigError, InputError, install
from stream.events.batch import RawBatch
from stream.monitor.results import Findings
from stream.sources.files.columns import ColumnPicker
from stream.windows.plan import Plan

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
    if not find_spec("pyspark"):
        raise ConfigError(f"--spark: this needs pyspark. Run: {install('spark')}")
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    trained = {}
    for name, model in with_segments(models, values_in()).items():
        with about_model(name):
            if not model.time_column or model.labels_come_later or not (reference := reference_file(model)):
                raise ConfigError(
                    "window: Spark needs time windows, a reference file, and any labels in the rows."
                )
            trained[name] = fit_rows(model, reference, wall_clock_ms())
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # A path drops the second slash of s3a://bucket.
    paths, found = [str(file).replace(":/", "://", 1) for file in files], {}
    try:
        with (
            SparkSession.builder.master(master)
            .appName("driftgauge")
            .config(map=dict(_SETTINGS))
            .getOrCreate() as spark
        ):
            table = spark.read.parquet(*paths)
            for name, each in trained.items():
                with about_model(name):
                    found[name] = _totals(table, each.panel.plan).judged(each, ", ".join(paths))
    except PySparkException as error:
        raise InputError(f"Spark failed: {str(error).strip().splitlines()[0]}") from None
    return numbered(found)


def _totals(table: Any, plan: Plan) -> Totals:
    picker = ColumnPicker(plan.config.columns, "the archive")
    chosen = table.select(*("`" + name.replace("`", "``") + "`" for name in picker.choose(table.columns)))
    task, totals = partial(_summarise, plan.model_dump_json(by_alias=True), picker), Totals(plan)
    for (pickled,) in chosen.mapInArrow(task, "totals binary").localCheckpoint().toLocalIterator():
        parts, tally = pickle.loads(pickled)
        totals.add(parts)
        totals.tally.events += tally.events
        totals.tally.refused += tally.refused
        totals.tally.skipped += tally.skipped
    return totals


def _summarise(
    plan_json: str, picker: ColumnPicker, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    totals = Totals(Plan.model_validate_json(plan_json))
    totals.read(RawBatch(picker.pick(pa.table(batch)), np.arange(len(batch))) for batch in batches)
    yield pa.record_batch(
        {"totals": pa.array([pickle.dumps((list(totals.parts.values()), totals.tally))], pa.binary())}
    )

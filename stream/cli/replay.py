from pathlib import Path
from typing import Annotated

import typer

from stream.cli.common import (
    DEFAULT_CONFIG,
    ConfigFile,
    ModelName,
    Output,
    PooledWindow,
    deliver,
    files_of,
    progress_bar,
)
from stream.errors import ConfigError


def replay(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Parquet, CSV or JSON Lines.")],
    config_file: ConfigFile = DEFAULT_CONFIG,
    output: Output = None,
    model: ModelName = None,
    labels: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Labels that came later.")] = None,
    window: PooledWindow = None,
    spark: Annotated[str | None, typer.Option(metavar="MASTER", help="Summarise on this Spark.")] = None,
) -> None:
    """Judge events in files, sorted or not, as the service would have."""
    from stream.config.load import load_config
    from stream.offline import replay as engine
    from stream.outputs.report import Report

    models = load_config(config_file).select(model)

    def find() -> Report:
        if spark:
            from stream.offline.spark import replay_on_spark

            if labels:
                raise ConfigError("--labels: on Spark, labels must be in the rows already.")
            return Report(replay_on_spark(spark, files, models)).pooled(window)
        with progress_bar("Replaying") as progress:
            return Report(engine.replay(files, models, None, labels or [], progress)).pooled(window)

    deliver(find, output, [*files, *(labels or ()), *files_of(config_file)])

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
    progress_bar,
)


def replay(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Parquet, CSV or JSON Lines.")],
    config_file: ConfigFile = DEFAULT_CONFIG,
    output: Output = None,
    model: ModelName = None,
    labels: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Labels that came later.")] = None,
    window: PooledWindow = None,
) -> None:
    """Judge events in files, sorted or not, as the service would have."""
    from stream.config.load import load_config
    from stream.engine import replay as engine
    from stream.outputs.report import Report

    models = load_config(config_file).select(model)

    def find() -> Report:
        with progress_bar("Replaying") as progress:
            return Report(engine.replay(files, models, None, labels or [], progress)).pooled(window)

    deliver(find, output)

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, ModelName


def check(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Try these events, and leave Kafka alone.")
    ] = None,
    config_file: ConfigFile = DEFAULT_CONFIG,
    model: ModelName = None,
) -> None:
    """Try the config, reference, store, connection and newest messages. It changes nothing."""
    from stream.clock import wall_clock_ms
    from stream.config.load import load_config
    from stream.onboarding.check import Check
    from stream.sources.kafka import broker_for
    from stream.wording import counted

    levels: Counter[str] = Counter()
    exit_code = 0
    for subject, remark in Check(load_config(config_file), broker_for, wall_clock_ms, file).remarks(model):
        print(f"{remark.level:<8} {subject}: {remark.text}", flush=True)
        levels[remark.level] += 1
        exit_code = max(exit_code, remark.exit_code)
    print(f"\n{counted(levels['problem'], 'problem')}, {counted(levels['warning'], 'warning')}.")
    raise typer.Exit(exit_code)

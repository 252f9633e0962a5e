"""The simulated lender, played in real time."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from threading import Event

import numpy as np
import pyarrow.parquet

from stream.clock import wall_clock_ms
from stream.config.model import ModelConfig
from stream.errors import InputError
from stream.plan.tumbling import Tumbling, Window
from stream.sources import lender
from stream.sources.files.as_json import to_json
from stream.sources.files.formats import explaining
from stream.sources.kafka.interface import Producer

_SEND_EVERY_MS = 250


def write_reference(path: Path, seed: int) -> None:
    """Writes the lender's reference as Parquet, and refuses to replace a file with other columns."""
    table = lender.reference(seed)
    with explaining(str(path)):
        if path.exists() and pyarrow.parquet.read_schema(path).names != table.column_names:
            raise InputError("it is not the demo's own, and would be replaced. Name another folder.")
    partial = path.with_suffix(".partial")  # a service that is starting must not see half a file
    pyarrow.parquet.write_table(table, partial)
    partial.replace(path)


def play(producer: Producer, model: ModelConfig, seed: int, stop: Event) -> Iterator[tuple[int, Window]]:
    """Sends each event once its time has come, until stopped. Yields each window as it starts."""
    tumbling = Tumbling(model.window_size, model.timezone)
    window = tumbling.at(wall_clock_ms())
    for number in count():
        window = tumbling.at(window.end_ms)
        yield number, window
        events = lender.window_events(seed, number, window)
        times_ms, messages = events["timestamp"].cast("int64").to_numpy(), to_json(events)
        sent = 0
        while sent < len(messages):
            due_ms = min(times_ms[sent] + _SEND_EVERY_MS, window.end_ms)
            if stop.wait(max(0, due_ms - wall_clock_ms()) / 1000):
                return
            due = int(np.searchsorted(times_ms, due_ms))
            producer.send(next(iter(model.topics), lender.TOPIC), messages[sent:due])
            sent = due

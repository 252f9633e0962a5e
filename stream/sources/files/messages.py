"""Files that hold messages: JSON with one on each line, or a table that is a copy of a topic."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.values import to_arrow, to_text
from stream.config.parts import KEY, Column
from stream.events.messages import Messages, pack_headers
from stream.events.times import to_times
from stream.sources.files import formats
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import Progress, Rows

_OF_A_COPY = {
    name: Column(name, name, "raw", name, required=name == "value")
    for name in ("value", "key", "headers", "timestamp", "topic")
}
"""The columns in which Spark saves a topic."""


def read_messages(source: Rows, progress: Progress) -> Iterator[tuple[str, Messages]]:
    """In batches, each with its topic or else its file's name."""
    if isinstance(source, Path) and formats.is_json_lines(source):
        for lines in formats.read_lines(source, progress, holds_rows=True):
            yield "", _numbered(lines, None, {})
        return
    picker = ColumnPicker([*_OF_A_COPY.values()], "the file")
    for table, _ in formats.read_table(source, picker, progress):
        own = {column.name: values for column, values in picker.pick(table).items()}
        listed = [
            row and [tuple(pair.values()) if isinstance(pair, dict) else pair for pair in row]
            for row in own["headers"].to_pylist()
        ]
        headers = pack_headers(listed, (), {name for row in listed for name, _ in row or ()})
        messages = _numbered(
            own["value"].cast(pa.binary()),
            to_times(own["timestamp"], "UTC"),
            headers | {KEY: to_text(own["key"])},
        )
        topics = to_text(own["topic"]).fill_null(Path(picker.part or getattr(source, "name", "")).stem)
        for topic in pc.unique(topics).to_pylist():
            yield topic, messages.take(np.flatnonzero(to_arrow(pc.equal(topics, topic))))


def _numbered(values: pa.Array, times_ms: np.ndarray | None, headers: dict[str, pa.Array]) -> Messages:
    return Messages(values, np.zeros(len(values), int), np.arange(len(values)), times_ms, headers)

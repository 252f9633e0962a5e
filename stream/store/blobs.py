"""Arrays as bytes. Nothing is pickled, so opening a store runs no code from it."""

import json
import zlib
from compression import zstd
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import safetensors.numpy
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints
from detectors.budgeted import State
from detectors.values import to_arrow
from stream.alerts.verdict import Verdict
from stream.events.batch import Events
from stream.events.casts import Categories
from stream.labels.arrived import Labels
from stream.metrics.keys import Key
from stream.windows.decision_rows import DecisionRows

_LENGTH_BYTES = 4
_QUICKEST_LEVEL = -5
_VERDICT_FLAGS = ("is_provisional", "has_seen_enough", "is_restless", "is_broken")
_CACHED_KEYS = 2048  # two lists for each plan of a large fleet


def pack_floats(values: Floats) -> bytes:
    """As little-endian doubles, compressed."""
    return zstd.compress(np.asarray(values, "<f8").tobytes(), 1)


def unpack_floats(blob: bytes) -> Floats:
    """The inverse of `pack_floats`. The array is read-only."""
    return np.frombuffer(zstd.decompress(blob), "<f8")


def pack_verdict(verdict: Verdict) -> bytes:
    """The length of its keys, the keys as compressed JSON, then its figures."""
    whole = np.array([verdict.concept_evidence, *(getattr(verdict, name) for name in _VERDICT_FLAGS)])
    figures = np.concatenate([whole, verdict.alerting, verdict.ratios, verdict.floors_sd, verdict.differs])
    return _pack_keys(verdict.keys) + pack_floats(figures)


def unpack_verdict(blob: bytes) -> Verdict:
    """The inverse of `pack_verdict`."""
    end = _LENGTH_BYTES + int.from_bytes(blob[:_LENGTH_BYTES])
    (evidence, *flags), by_key = np.split(unpack_floats(blob[end:]), [1 + len(_VERDICT_FLAGS)])
    alerting, ratios, floors_sd, differs = by_key.reshape(4, -1)
    whole = dict(zip(_VERDICT_FLAGS, map(bool, flags), strict=True))
    keys = _unpack_keys(blob[_LENGTH_BYTES:end])
    return Verdict(keys, alerting > 0, ratios, floors_sd, differs > 0, concept_evidence=evidence, **whole)


@lru_cache(_CACHED_KEYS)
def _pack_keys(keys: tuple[Key, ...]) -> bytes:
    packed = zlib.compress(json.dumps(keys).encode())
    return len(packed).to_bytes(_LENGTH_BYTES) + packed


@lru_cache(_CACHED_KEYS)
def _unpack_keys(packed: bytes) -> tuple[Key, ...]:
    return tuple(Key(*key) for key in json.loads(zlib.decompress(packed)))


def pack_state(state: State) -> bytes:
    """As safetensors, which is many times quicker than .npz. It takes every array to be contiguous."""
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in state.items()})


def unpack_state(blob: bytes) -> State:
    """The inverse of `pack_state`."""
    return safetensors.numpy.load(blob)


def pack_compressed(state: State) -> bytes:
    """For judges and checkpoints. Much of a judge's state is zeros, and all is saved with each verdict."""
    return zstd.compress(pack_state(state), _QUICKEST_LEVEL)


def unpack_compressed(blob: bytes) -> State:
    """The inverse of `pack_compressed`."""
    return unpack_state(zstd.decompress(blob))


def pack_array(array: NDArray[Any]) -> bytes:
    """With its shape and type."""
    return pack_state({"array": array})


def unpack_array(blob: bytes) -> NDArray[Any]:
    """The inverse of `pack_array`."""
    return unpack_state(blob)["array"]


def pack_decisions(decisions: DecisionRows) -> bytes:
    """As safetensors, with each column under its attribute's name."""
    return pack_state({name: own for name, own in vars(decisions).items() if own is not None})


def unpack_decisions(blob: bytes) -> DecisionRows:
    """The inverse of `pack_decisions`."""
    arrays: dict[str, Any] = dict(unpack_state(blob))
    return DecisionRows(cutoff=float(arrays.pop("cutoff")), **arrays)


def pack_labels(labels: Labels) -> bytes:
    """As safetensors, with each column under its attribute's name."""
    return pack_state(vars(labels))


def unpack_labels(blob: bytes) -> Labels:
    """The inverse of `pack_labels`."""
    return Labels(**unpack_state(blob))


def pack_table(table: pa.Table) -> bytes:
    """As an Arrow stream."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def unpack_table(blob: bytes) -> pa.Table:
    """The inverse of `pack_table`."""
    return pa.ipc.open_stream(blob).read_all()


def pack_events(events: Events) -> State:
    """As arrays by name. A column's categories are JSON."""
    arrays: dict[str, Any] = {
        "times_ms": events.times_ms,
        **({} if events.ids is None else {"ids": events.ids}),
        "vectors": as_array(pack_table(pa.table(dict(events.vectors)))),
    }
    columns = {f"number:{name}": values for name, values in events.numbers.items()}
    for name, values in {
        **columns,
        **{f"category:{name}": own for name, own in events.categories.items()},
        "labels": events.labels,
    }.items():
        if isinstance(values, Categories):
            arrays[name] = values.indices
            arrays[f"of:{name}"] = as_array(json.dumps(values.labels.to_pylist()).encode())
        elif values is not None:
            arrays[name] = values
    return arrays


def unpack_events(arrays: State) -> Events:
    """The inverse of `pack_events`."""

    def column(name: str) -> Any:
        labels = arrays.get(f"of:{name}")
        return (
            arrays.get(name)
            if labels is None
            else Categories(arrays[name], pa.array(json.loads(labels.tobytes()), pa.string()))
        )

    numbers, categories = (
        {name.removeprefix(kind): column(name) for name in arrays if name.startswith(kind)}
        for kind in ("number:", "category:")
    )
    vectors = unpack_table(arrays["vectors"].tobytes())
    return Events(
        arrays["times_ms"],
        numbers,
        categories,
        np.arange(len(arrays["times_ms"])),
        arrays.get("ids"),
        column("labels"),
        {name: to_arrow(vectors[name]) for name in vectors.column_names},
    )


def as_array(blob: bytes) -> Ints:
    """Bytes as an array, to be a part of a state."""
    return np.frombuffer(blob, np.uint8)

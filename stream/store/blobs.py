"""Arrays as bytes. Nothing is pickled, so opening a store runs no code from it."""

import io
import zlib

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import State
from stream.monitor.judge import Verdict


def pack_floats(values: Floats) -> bytes:
    return zlib.compress(np.asarray(values, "<f8").tobytes(), 1)


def unpack_floats(blob: bytes) -> Floats:
    return np.frombuffer(zlib.decompress(blob), "<f8")


def pack_verdict(verdict: Verdict) -> bytes:
    return pack_floats(
        np.concatenate([[verdict.is_provisional], verdict.alerting, verdict.ratios, verdict.floors_sd])
    )


def unpack_verdict(blob: bytes) -> Verdict:
    values = unpack_floats(blob)
    alerting, ratios, floors_sd = values[1:].reshape(3, -1)
    return Verdict(alerting > 0, ratios, floors_sd, bool(values[0]))


def pack_state(state: State) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **state)  # type: ignore[arg-type]
    return buffer.getvalue()


def unpack_state(blob: bytes) -> State:
    with np.load(io.BytesIO(blob)) as arrays:
        return dict(arrays)

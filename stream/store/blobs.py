"""Arrays as bytes. Nothing is pickled, so opening a store runs no code from it."""

import io
import zlib
from typing import Any

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import State
from stream.monitor.judge import Verdict
from stream.windows.cohort import Cohort, Labels


def pack_floats(values: Floats) -> bytes:
    return zlib.compress(np.asarray(values, "<f8").tobytes(), 1)


def unpack_floats(blob: bytes) -> Floats:
    return np.frombuffer(zlib.decompress(blob), "<f8")


def pack_verdict(verdict: Verdict) -> bytes:
    return pack_floats(
        np.concatenate(
            [
                [verdict.is_provisional, verdict.concept_evidence],
                verdict.alerting,
                verdict.ratios,
                verdict.floors_sd,
            ]
        )
    )


def unpack_verdict(blob: bytes) -> Verdict:
    values = unpack_floats(blob)
    alerting, ratios, floors_sd = values[2:].reshape(3, -1)
    return Verdict(alerting > 0, ratios, floors_sd, bool(values[0]), values[1])


def pack_state(state: State) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **state)  # type: ignore[arg-type]
    return buffer.getvalue()


def unpack_state(blob: bytes) -> State:
    with np.load(io.BytesIO(blob)) as arrays:
        return dict(arrays)


def pack_cohort(cohort: Cohort) -> bytes:
    return pack_state(vars(cohort))


def unpack_cohort(blob: bytes) -> Cohort:
    arrays: dict[str, Any] = dict(unpack_state(blob))
    return Cohort(cutoff=float(arrays.pop("cutoff")), **arrays)


def pack_labels(labels: Labels) -> bytes:
    return pack_state(vars(labels))


def unpack_labels(blob: bytes) -> Labels:
    return Labels(**unpack_state(blob))

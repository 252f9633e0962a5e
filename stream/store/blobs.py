"""Arrays as bytes. Nothing is pickled, so opening a store runs no code from it."""

import zlib
from typing import Any

import numpy as np
import safetensors.numpy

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
    """As safetensors, which is many times quicker than .npz. It takes every array to be contiguous."""
    return safetensors.numpy.save({name: np.asarray(each, order="C") for name, each in state.items()})


def unpack_state(blob: bytes) -> State:
    return safetensors.numpy.load(blob)


def pack_cohort(cohort: Cohort) -> bytes:
    return pack_state(vars(cohort))


def unpack_cohort(blob: bytes) -> Cohort:
    arrays: dict[str, Any] = dict(unpack_state(blob))
    return Cohort(cutoff=float(arrays.pop("cutoff")), **arrays)


def pack_labels(labels: Labels) -> bytes:
    return pack_state(vars(labels))


def unpack_labels(blob: bytes) -> Labels:
    return Labels(**unpack_state(blob))

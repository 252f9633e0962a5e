"""Batches of one topic that have been decoded, and are held to be written as one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from detectors.arrays import Ints
from stream.events.batch import RawBatch, end_to_end
from stream.events.messages import Messages
from stream.events.payloads.calls import RECORD, numbers, stacked


class Decoded(NamedTuple):
    """Where some records lie and what they hold. Their bytes are let go."""

    partitions: Ints
    offsets: Ints
    record_times_ms: Ints | None
    raw: RawBatch

    @classmethod
    def of(cls, messages: Messages, raw: RawBatch) -> Decoded:
        return cls(messages.partitions, messages.offsets, messages.record_times_ms, raw)

    @classmethod
    def join(cls, parts: Sequence[Decoded]) -> Decoded:
        """End to end, with their records numbered on."""
        if len(parts) == 1:
            return parts[0]
        partitions, offsets, times_ms, _ = zip(*parts, strict=True)
        firsts = np.cumsum([0, *map(len, offsets)]).tolist()
        raws = [_numbered_from(part.raw, first) for part, first in zip(parts, firsts, strict=False)]
        raw = end_to_end(raws, raws[0].columns)
        if halves := [own.halves for own in raws if own.halves]:
            requests, responses = map(stacked, zip(*halves, strict=True))
            raw = replace(raw, halves=(requests, responses))
        joined_ms = None if times_ms[0] is None else np.concatenate(times_ms)
        return cls(np.concatenate(partitions), np.concatenate(offsets), joined_ms, raw)


def _numbered_from(raw: RawBatch, first: int) -> RawBatch:
    def moved(calls: pa.Table) -> pa.Table:
        return calls.drop_columns(RECORD).append_column(RECORD, pa.array(numbers(calls, RECORD) + first))

    dropped = {reason: records + first for reason, records in raw.dropped.items()}
    halves = raw.halves and (moved(raw.halves[0]), moved(raw.halves[1]))
    return RawBatch(raw.columns, raw.records + first, dropped, halves=halves)

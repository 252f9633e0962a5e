"""Joining each request to its response, by the call's id.

A half is used once: where an id repeats, the first request gets the first response, and so on. A half is kept
only until its partner comes or its wait is over, and all that waits is bounded in size.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints, Mask
from stream.config.parts import Column, is_of_record, is_output
from stream.events.batch import RawBatch, end_to_end
from stream.events.identity import NO_ID, Hashes, mix
from stream.events.payloads.calls import CALL_ID, RECORD, ROWS, name_of, numbers, rows_of, stacked, together

PARTNER_WAIT_MS = 300_000
"""Counted until all that the topics held by then has been read, so a backlog or an outage uses none of it."""
MOST_WAITING_BYTES = 2**30
_CHUNK_CALLS = 20_000
_SINCE = "since_ms"


@dataclass(frozen=True)
class Chunk:
    """Some requests, or some responses, that wait together."""

    id: int
    is_request: bool
    calls: int
    size: int
    since_ms: int
    """Of its oldest."""


class Waiting(Protocol):
    """Where one model's halves wait."""

    def chunks(self) -> list[Chunk]:
        """In any order."""

    def ids(self, chunk: Chunk) -> Hashes:
        """Of its calls."""

    def take(self, chunk: Chunk) -> pa.Table:
        """Removes it."""

    def add(self, chunk: Chunk, calls: pa.Table) -> None:
        """It gives the chunk an id of its own."""


class MemoryWaiting:
    """`Waiting`, for as long as the process lives."""

    def __init__(self) -> None:
        self.held: dict[Chunk, pa.Table] = {}
        self._added = 0

    def chunks(self) -> list[Chunk]:
        return list(self.held)

    def ids(self, chunk: Chunk) -> Hashes:
        return np.asarray(self.held[chunk][CALL_ID].to_numpy())

    def take(self, chunk: Chunk) -> pa.Table:
        return self.held.pop(chunk)

    def add(self, chunk: Chunk, calls: pa.Table) -> None:
        self._added += 1
        self.held[replace(chunk, id=self._added)] = calls


def paired(
    raw: RawBatch, columns: Sequence[Column], waiting: Waiting, now_ms: int, is_wanted: Mask | None = None
) -> RawBatch:
    """The batch with the rows of the calls that it completes. Such a row is of the record that came last."""
    if not raw.halves:
        return raw
    halves = [
        own if is_wanted is None or is_wanted.all() else own.filter(is_wanted[numbers(own, RECORD)])
        for own in raw.halves
    ]
    of_rows = [
        column for column in columns if column.role not in ("id", "time") and not is_of_record(column.path)
    ]
    is_needed = [any(is_output(column.path) == side for column in of_rows) for side in (False, True)]
    if all(is_needed):
        calls, dropped = _joined(halves, columns, waiting, now_ms)
    else:
        calls, dropped = halves[is_needed[1]], {"not_needed": numbers(halves[not is_needed[1]], RECORD)}
    return end_to_end([raw, rows_of(calls, columns, dropped)], columns)


def give_up(waiting: Waiting, before_ms: int) -> int:
    """Drops halves that have waited since before then, and the oldest past the limit. Returns how many."""
    chunks, count = sorted(waiting.chunks(), key=lambda chunk: chunk.since_ms), 0
    excess = sum(chunk.size for chunk in chunks) - MOST_WAITING_BYTES
    for chunk in chunks:
        if chunk.since_ms < before_ms or excess > 0:
            calls = waiting.take(chunk)
            is_kept = (numbers(calls, _SINCE) >= before_ms) & (excess <= 0)
            keep_waiting(waiting, chunk.is_request, calls.filter(is_kept))
            count, excess = count + int(np.sum(~is_kept)), excess - chunk.size
    return count


def all_paired(batches: Iterable[RawBatch], columns: Sequence[Column]) -> Iterator[RawBatch]:
    """For batches that hold all there is, so that what is left at the end has no partner."""
    waiting, unpaired = MemoryWaiting(), 0
    for number, raw in enumerate(batches):
        yield paired(raw, columns, waiting, number)
        unpaired += give_up(waiting, 0)
    if unpaired := unpaired + sum(chunk.calls for chunk in waiting.chunks()):
        yield rows_of(stacked([]), columns, {"unpaired": np.arange(unpaired)})


def keep_waiting(waiting: Waiting, is_request: bool, calls: pa.Table) -> None:
    """In chunks small enough that taking one call out of one is cheap."""
    for start in range(0, len(calls), _CHUNK_CALLS):
        own = calls.take(np.arange(start, min(start + _CHUNK_CALLS, len(calls))))
        own = own.set_column(own.column_names.index(RECORD), RECORD, pa.array(np.full(len(own), -1)))
        waiting.add(Chunk(0, is_request, len(own), own.nbytes, int(numbers(own, _SINCE).min())), own)


def _joined(
    halves: Sequence[pa.Table], columns: Sequence[Column], waiting: Waiting, now_ms: int
) -> tuple[pa.Table, dict[str, Ints]]:
    kept = {
        CALL_ID,
        ROWS,
        RECORD,
        *(name_of(column, level) for column in columns for level in ("row", "call")),
    }
    sides, nameless = [], []
    chunks = sorted(waiting.chunks(), key=lambda chunk: (chunk.since_ms, chunk.id))
    for is_request, new, others in zip((True, False), halves, halves[::-1], strict=True):
        has_id = numbers(new, CALL_ID) != NO_ID
        nameless.append(numbers(new, RECORD)[~has_id])
        new = new.select([name for name in new.column_names if name in kept])
        new = (new if has_id.all() else new.filter(has_id)).append_column(
            _SINCE, pa.array(np.full(has_id.sum(), now_ms))
        )
        alike = [chunk for chunk in chunks if chunk.is_request == is_request and len(others)]
        sides.append(stacked([*map(waiting.take, _holding(waiting, alike, others[CALL_ID])), new]))
    asked, answered = (_numbered(side[CALL_ID].to_numpy()) for side in sides)
    _, *matched = np.intersect1d(asked, answered, assume_unique=True, return_indices=True)
    order = np.argsort(
        np.maximum(*(numbers(side, RECORD)[own] for side, own in zip(sides, matched, strict=True)))
    )
    for is_request, side, own in zip((True, False), sides, matched, strict=True):
        keep_waiting(waiting, is_request, side.take(np.delete(np.arange(len(side)), own)))
    requests, responses = (side.take(own[order]) for side, own in zip(sides, matched, strict=True))
    calls, agree = together(requests, responses), numbers(requests, ROWS) == numbers(responses, ROWS)
    dropped = {"no_call_id": np.concatenate(nameless), "malformed_tensor": numbers(calls, RECORD)[~agree]}
    return calls if agree.all() else calls.filter(agree), dropped


def _holding(waiting: Waiting, chunks: Sequence[Chunk], ids: pa.ChunkedArray) -> list[Chunk]:
    if not chunks:
        return []
    found = pc.is_in(pa.chunked_array([waiting.ids(chunk) for chunk in chunks]), ids.combine_chunks())
    ends = np.cumsum([chunk.calls for chunk in chunks])
    return [chunks[int(at)] for at in np.unique(ends.searchsorted(np.flatnonzero(found.to_numpy()), "right"))]


def _numbered(ids: Hashes) -> Hashes:
    """Distinct, by how often each id has come before."""
    if not np.any(np.diff(np.sort(ids)) == 0):
        return ids
    order = np.argsort(ids, kind="stable")
    before = np.empty(len(ids), np.uint64)
    before[order] = np.arange(len(ids)) - ids[order].searchsorted(ids[order])
    return np.where(before > 0, mix(ids, before), ids)

"""Requests that await their responses, and responses that await their requests, as SQL rows."""

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, bindparam, delete, insert, select

from stream.events.identity import Hashes
from stream.events.payloads.calls import CALL_ID, numbers
from stream.events.payloads.pairing import Chunk
from stream.store import blobs
from stream.store.tables import halves

_CHUNKS = select(halves.c.id, halves.c.is_request, halves.c.calls, halves.c.size, halves.c.since_at_ms).where(
    halves.c.model == bindparam("model_name")
)
_IDS = select(halves.c.ids).where(halves.c.id == bindparam("chunk_id"))
_TAKE = delete(halves).where(halves.c.id == bindparam("chunk_id")).returning(halves.c.body)


class SqlWaiting:
    """The pairing's `Waiting`."""

    def __init__(self, connection: Connection, model: str) -> None:
        self._db, self._model = connection, model

    def chunks(self) -> list[Chunk]:
        return [Chunk(*row) for row in self._db.execute(_CHUNKS, {"model_name": self._model})]

    def ids(self, chunk: Chunk) -> Hashes:
        return np.frombuffer(self._db.execute(_IDS, {"chunk_id": chunk.id}).scalar_one(), "<u8")

    def take(self, chunk: Chunk) -> pa.Table:
        return blobs.unpack_table(self._db.execute(_TAKE, {"chunk_id": chunk.id}).scalar_one())

    def add(self, chunk: Chunk, calls: pa.Table) -> None:
        row = {
            "is_request": chunk.is_request,
            "calls": chunk.calls,
            "size": chunk.size,
            "since_at_ms": chunk.since_ms,
        }
        packed = {"ids": numbers(calls, CALL_ID).astype("<u8").tobytes(), "body": blobs.pack_table(calls)}
        self._db.execute(insert(halves), {"model": self._model, **row, **packed})

"""Which window each waiting decision is in, so that a label need not be shown to every window.

It is a tree over the ids' bits, with sixteen children to a node. New entries are added to the root in chunks,
and a node that is full passes all of its entries down. An id therefore lies on one path from the root, and
neither adding nor finding costs a row for each event.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from detectors.arrays import Ints
from stream.events.identity import Hashes
from stream.store.tables import id_index

ENTRY = np.dtype([("id", "<u8"), ("start_ms", "<i8")])
_NODE_ENTRIES = 32_768  # 512 kB: smaller nodes make adding dearer, and larger ones finding
_NODE_CHUNKS = 32
_ROOT = 1
_BITS = 4
_FIRST_BIT = 8  # the top bits of a sampled id are not evenly spread
_DEEPEST = 10
_NODES_PER_STATEMENT = 500
_CHUNKS_PER_PRUNING = 50


class IdIndex:
    """One model's. It may still name a window that has been closed, until `prune` reaches that entry."""

    def __init__(self, connection: Connection, model: str) -> None:
        self._db, self._model, self._mine = connection, model, id_index.c.model == model

    def add(self, ids: Hashes, start_ms: int) -> None:
        """Notes that those decisions are in that window."""
        entries = np.empty(len(ids), ENTRY)
        entries["id"], entries["start_ms"] = ids, start_ms
        self._add(entries, _ROOT, 0)

    def find(self, ids: Hashes) -> dict[int, Hashes]:
        """Oldest first, the windows that hold any of the ids, with those."""
        ids, found = np.unique(ids), [np.empty(0, ENTRY)]
        nodes, last = (
            np.full(len(ids), _ROOT),
            self._db.scalar(select(func.max(id_index.c.node)).where(self._mine)) or 0,
        )
        for depth in range(last.bit_length() // _BITS + 1):
            wanted = np.unique(nodes).tolist()
            for first in range(0, len(wanted), _NODES_PER_STATEMENT):
                for entries in self._read(id_index.c.node.in_(wanted[first : first + _NODES_PER_STATEMENT])):
                    found.append(
                        entries[ids.take(ids.searchsorted(entries["id"]), mode="clip") == entries["id"]]
                    )
            nodes = nodes << _BITS | _digits(ids, depth)
        entries = np.concatenate(found)
        entries = entries[np.argsort(entries["start_ms"], kind="stable")]
        starts_ms, firsts = np.unique(entries["start_ms"], return_index=True)
        return dict(zip(starts_ms.tolist(), np.split(entries["id"], firsts[1:]), strict=False))

    def prune(self, before_ms: int) -> None:
        """Forgets the windows that start before that time, in a few chunks at a time."""
        query = select(id_index.c.id, id_index.c.node).where(self._mine, id_index.c.oldest_ms < before_ms)
        for chunk_id, node in self._db.execute(
            query.order_by(id_index.c.oldest_ms).limit(_CHUNKS_PER_PRUNING)
        ).all():
            entries = self._take(id_index.c.id == chunk_id)
            self._insert(entries[entries["start_ms"] >= before_ms], node)

    def _add(self, entries: NDArray[Any], node: int, depth: int) -> None:
        is_node = id_index.c.node == node
        held, chunks = self._db.execute(
            select(func.sum(id_index.c.rows), func.count()).where(self._mine, is_node)
        ).one()
        if (held or 0) + len(entries) > _NODE_ENTRIES or chunks >= _NODE_CHUNKS:
            entries = np.concatenate([self._take(is_node), entries])
        if len(entries) <= _NODE_ENTRIES or depth == _DEEPEST:
            self._insert(entries, node)
            return
        digits = _digits(entries["id"], depth)
        for digit in np.unique(digits).tolist():
            self._add(entries[digits == digit], node << _BITS | digit, depth + 1)

    def _insert(self, entries: NDArray[Any], node: int) -> None:
        if len(entries):
            row = {"model": self._model, "node": node, "rows": len(entries), "body": entries.tobytes()}
            self._db.execute(insert(id_index), row | {"oldest_ms": int(entries["start_ms"].min())})

    def _read(self, which: ColumnElement[bool]) -> Iterator[NDArray[Any]]:
        return (
            np.frombuffer(body, ENTRY)
            for body in self._db.scalars(select(id_index.c.body).where(self._mine, which))
        )

    def _take(self, which: ColumnElement[bool]) -> NDArray[Any]:
        entries = np.concatenate([np.empty(0, ENTRY), *self._read(which)])
        self._db.execute(delete(id_index).where(self._mine, which))
        return entries


def _digits(ids: Hashes, depth: int) -> Ints:
    return np.asarray((ids >> np.uint64(_FIRST_BIT + _BITS * depth)) & np.uint64(2**_BITS - 1), np.int64)

"""Decisions that await their labels, and labels that await their decisions, as SQL rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, true

from detectors.arrays import Ints
from stream.events.identity import Hashes
from stream.labels.arrived import Labels
from stream.labels.join import LabelGroup
from stream.store import blobs
from stream.store.id_index import IdIndex
from stream.store.tables import decision_chunks, labels
from stream.windows.decision_rows import DecisionRows

_GROUP_ROWS = 1_000_000


class SqlPending:
    """The join's `Pending`. Each batch is a row."""

    def __init__(self, connection: Connection, model: str) -> None:
        self._db = connection
        self._model = model
        self.index = IdIndex(connection, model)

    def add_decisions(self, start_ms: int, decisions: DecisionRows, is_fresh: bool = True) -> None:
        # Ids have a column of their own, as most joins need nothing else of most windows.
        ids = decisions.ids.astype("<u8").tobytes()
        rest = blobs.pack_decisions(replace(decisions, ids=decisions.ids[:0]))
        row = {"model": self._model, "start_ms": start_ms, "is_fresh": is_fresh, "ids": ids, "rest": rest}
        self._db.execute(insert(decision_chunks), row)

    def fresh_windows(self, most: int | None) -> list[int]:
        query = select(decision_chunks.c.start_ms).where(
            decision_chunks.c.model == self._model, decision_chunks.c.is_fresh == true()
        )
        return list(self._db.scalars(query.distinct().order_by(decision_chunks.c.start_ms).limit(most)))

    def settle(self, start_ms: int) -> DecisionRows:
        indexed, decisions = self.ids(start_ms), self.take_decisions(start_ms)
        assert decisions is not None
        self.add_decisions(start_ms, decisions, is_fresh=False)
        self.index.add(np.delete(decisions.ids, _positions(indexed, decisions.ids)), start_ms)
        return decisions

    def windows_holding(self, ids: Hashes) -> dict[int, Hashes]:
        return self.index.find(ids)

    def ids(self, start_ms: int) -> Hashes:
        query = select(decision_chunks.c.ids).where(self._of_window(start_ms), ~decision_chunks.c.is_fresh)
        return np.frombuffer(self._db.scalar(query) or b"", "<u8")

    def take_decisions(self, start_ms: int) -> DecisionRows | None:
        query = select(decision_chunks.c.id).where(self._of_window(start_ms))
        joined = None
        for chunk_id in self._db.scalars(query.order_by(decision_chunks.c.id)).all():
            row = self._db.execute(select(decision_chunks).where(decision_chunks.c.id == chunk_id)).one()
            part = replace(blobs.unpack_decisions(row.rest), ids=np.frombuffer(row.ids, "<u8"))
            joined = DecisionRows.gather(joined, part) if joined or row.is_fresh else part
        self.drop_decisions(start_ms)
        return joined

    def drop_decisions(self, start_ms: int) -> None:
        self._db.execute(delete(decision_chunks).where(self._of_window(start_ms)))

    def add_labels(self, chunk: Labels, is_fresh: bool = True, chunk_id: int | None = None) -> None:
        if len(chunk):
            body, oldest_ms = blobs.pack_labels(chunk), int(chunk.times_ms.min())
            row = {"is_fresh": is_fresh, "rows": len(chunk), "oldest_ms": oldest_ms, "body": body}
            place = {} if chunk_id is None else {"id": chunk_id}
            self._db.execute(insert(labels), {"model": self._model, **row, **place})

    def label_groups(self) -> Iterator[LabelGroup]:
        query = select(labels.c.id, labels.c.is_fresh, labels.c.rows, labels.c.oldest_ms)
        every = self._db.execute(query.where(labels.c.model == self._model).order_by(labels.c.id)).all()
        for is_fresh in (False, True):
            chunks = [chunk for chunk in every if chunk.is_fresh == is_fresh]
            group_of = np.cumsum([chunk.rows for chunk in chunks]) // _GROUP_ROWS
            for group in np.unique(group_of):
                members = [chunks[at] for at in np.flatnonzero(group_of == group).tolist()]
                yield LabelGroup(
                    [chunk.id for chunk in members], is_fresh, min(chunk.oldest_ms for chunk in members)
                )

    def take_labels(self, chunk_ids: Sequence[int]) -> Labels:
        query = select(labels.c.body).where(labels.c.id.in_(chunk_ids)).order_by(labels.c.id)
        found = Labels.stack([blobs.unpack_labels(body) for body in self._db.scalars(query)])
        self._db.execute(delete(labels).where(labels.c.id.in_(chunk_ids)))
        return found

    def unmatched(self) -> int:
        query = select(func.sum(labels.c.rows)).where(labels.c.model == self._model, ~labels.c.is_fresh)
        return int(self._db.scalar(query) or 0)

    def _of_window(self, start_ms: int) -> ColumnElement[bool]:
        return (decision_chunks.c.model == self._model) & (decision_chunks.c.start_ms == start_ms)


def _positions(some: Hashes, among: Hashes) -> Ints:
    """Of those that are there. Both are sorted."""
    at = among.searchsorted(some)
    return np.asarray(at[among.take(at, mode="clip") == some])

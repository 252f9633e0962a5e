"""One model's saved states, as SQL rows."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from detectors.budgeted import State
from stream.store import blobs
from stream.store.tables import checkpoints


class SqlCheckpoints:
    """The pipeline's `Checkpoints`."""

    def __init__(self, connection: Connection, model: str) -> None:
        self._db, self._model = connection, model

    def starts(self, owner: str) -> list[int]:
        return sorted(self._db.scalars(select(checkpoints.c.start_ms).where(self._of(owner))))

    def load(self, owner: str, start_ms: int) -> State:
        query = select(checkpoints.c.state).where(self._of(owner), checkpoints.c.start_ms == start_ms)
        return blobs.unpack_compressed(self._db.execute(query).scalar_one())

    def save(self, owner: str, start_ms: int, state: State) -> None:
        self._db.execute(delete(checkpoints).where(self._of(owner), checkpoints.c.start_ms == start_ms))
        row = {
            "model": self._model,
            "owner": owner,
            "start_ms": start_ms,
            "state": blobs.pack_compressed(state),
        }
        self._db.execute(insert(checkpoints), row)

    def keep_only(self, owner: str, starts_ms: Collection[int]) -> None:
        self._db.execute(delete(checkpoints).where(self._of(owner), checkpoints.c.start_ms.not_in(starts_ms)))

    def _of(self, owner: str) -> ColumnElement[bool]:
        return (checkpoints.c.model == self._model) & (checkpoints.c.owner == owner)

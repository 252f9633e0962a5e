"""A cheap look at which judged windows there are, so that a reader fetches only those that changed."""

from typing import NamedTuple

from sqlalchemy import func, select

from stream.store.database import Store
from stream.store.tables import windows
from stream.windows.life import Stage


class Mark(NamedTuple):
    """Late events and labels alter a judged window. Some part then changes, short of a fluke."""

    start_ms: int
    end_ms: int
    plan_id: int
    grew_to: int
    stage: str
    unlabelled: int
    judgings: int
    summary_bytes: int
    is_mature: bool


def newest_marks(store: Store, name: str, most: int) -> list[Mark]:
    """Oldest first. No summary is read."""
    query = (
        select(*(windows.c[column] for column in Mark._fields[:-2]))
        .add_columns(func.length(windows.c.summary), windows.c.label_verdict.is_not(None))
        .where((windows.c.model == name) & (windows.c.stage != Stage.FILLING.value))
        .order_by(windows.c.start_ms.desc())
        .limit(most)
    )
    with store.read(name) as transaction:
        rows = transaction.connection.execute(query).all()
    return [Mark(*row) for row in reversed(rows)]

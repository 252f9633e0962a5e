"""Finding the config's columns in a table, whatever the letter case and spacing of its headers."""

import re
import unicodedata
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from stream.config.parts import Column
from stream.errors import ConfigError, InputError, suggest
from stream.events.sql import whole
from stream.sources.files.spelling import DateSpelling


def plain(header: str) -> str:
    """
    >>> plain(" Credit Amount") == plain("credit_amount") == plain("creditAmount")
    True
    """
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", header)).casefold()


def _a_reference_may_lack(column: Column) -> bool:
    return column.type in ("time", "id") or column.key.startswith("where.")


class ColumnPicker:
    """With no columns it wants every header."""

    def __init__(self, columns: Sequence[Column], source: str, name_first: bool = False) -> None:
        self._columns = columns
        self._source = source
        self._name_first = name_first
        self._routes: dict[Column, list[str]] = {}
        self._dates = DateSpelling()
        self.expected = {plain(name) for column in columns for name in (column.name, column.path)}

    def choose(self, headers: Sequence[str]) -> list[str]:
        """The headers to read."""
        for column in self._columns:
            if route := self._route(column, headers):
                self._routes[column] = route
            elif column.required and not (self._name_first and _a_reference_may_lack(column)):
                hint = suggest(column.name if self._name_first else column.path, headers)
                raise ConfigError(f"{column.key}: {self._source} has no such column. {hint}")
        chosen = dict.fromkeys(route[0] for route in self._routes.values()) if self._columns else headers
        if twice := next((header for header in chosen if headers.count(header) > 1), None):
            raise InputError(f'two columns are named "{twice}". Rename one.')
        return list(chosen)

    def numeric_headers(self) -> list[str]:
        others = {route[0] for column, route in self._routes.items() if column.type != "numeric"}
        return [route[0] for route in self._routes.values() if route[0] not in others]

    def pick(self, table: pa.Table) -> dict[Column, pa.Array]:
        picked = dict.fromkeys(self._columns, pa.nulls(len(table), pa.string()))
        for column, (header, *inner) in self._routes.items():
            values = whole(table.column(header))
            try:
                picked[column] = pc.struct_field(values, inner) if inner else values
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise ConfigError(f'{column.key}: in {self._source}, "{header}" has no such field.') from None
            if column.type == "time" and not column.format:
                picked[column] = self._dates.read(picked[column])
        return picked

    def _route(self, column: Column, headers: Sequence[str]) -> list[str] | None:
        routes = [[column.path], column.path.split(".")]
        routes.insert(0 if self._name_first else len(routes), [column.name])
        for first, *inner in routes:
            if first in headers:
                return [first, *inner]
            alike = [header for header in headers if plain(header) == plain(first)]
            if len(alike) > 1:
                raise InputError(f'both "{alike[0]}" and "{alike[1]}" could be "{first}". Rename one.')
            if alike:
                return [alike[0], *inner]
        return None

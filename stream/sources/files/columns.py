"""Finding the config's columns in a table, whatever the letter case and spacing of its headers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import pyarrow as pa

from detectors.values import simplified, to_arrow
from stream.config.parts import Column
from stream.errors import ConfigError, InputError, suggest
from stream.events.json_paths import step_into
from stream.events.nested import EACH
from stream.sources.files.spelling import DateSpelling


def plain(header: str) -> str:
    """A header without its case, spaces, underscores and hyphens, for loose matching.

    >>> plain(" Credit Amount") == plain("credit_amount") == plain("creditAmount")
    True
    """
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", header)).casefold()


def may_go_by_name(column: Column, columns: Sequence[Column]) -> bool:
    """Whether a column that is not at its path may be looked for under its name: not if that is another's."""
    return all(other.path == column.path or plain(other.path) != plain(column.name) for other in columns)


class ColumnPicker:
    """Matches the config's columns to a table's headers. With no columns it wants every header."""

    def __init__(self, columns: Sequence[Column], source: str, name_first: bool = False) -> None:
        self._columns = columns
        self._source = source
        self._name_first = name_first
        self._routes: dict[Column, list[str]] = {}
        self.headers: Sequence[str] = ()
        self._dates = DateSpelling()
        self.constants: Mapping[str, str | None] = {}
        """The columns that the present file's folders give."""
        self.part = ""
        """The present file's name, where the source is a folder."""
        self.index_names: Sequence[str] = ()
        """Those that pandas held as the index, where the source says so."""
        self.expected = {plain(name) for column in columns for name in (column.name, column.path)}

    def choose(self, saved: Sequence[str]) -> list[str]:
        """Which of the saved headers to read."""
        headers, self._routes = [*saved, *(name for name in self.constants if name not in saved)], {}
        self.headers = headers
        for column in self._columns:
            if route := self._route(column, headers):
                self._routes[column] = route
            elif column.required and not (self._name_first and column.role in ("time", "id", "where")):
                hint = suggest(column.name if self._name_first else column.path, headers)
                source = f"the part {self.part} of {self._source}" if self.part else self._source
                raise ConfigError(f"{column.key}: {source} has no such column. {hint}")
        chosen = dict.fromkeys(route[0] for route in self._routes.values()) if self._columns else headers
        if twice := next((header for header in chosen if headers.count(header) > 1), None):
            raise InputError(f'two columns are named "{twice}". Rename one.')
        return [header for header in chosen if header in saved]

    def with_constants(self, table: pa.Table) -> pa.Table:
        """The table with the columns that its key=value folders give."""
        for name, value in self.constants.items():
            if name not in table.column_names:
                table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(table)))
        return table

    def numeric_headers(self) -> list[str]:
        """The chosen headers that are read only as numbers."""
        others = {route[0] for column, route in self._routes.items() if column.type != "numeric" or route[1:]}
        return [route[0] for route in self._routes.values() if route[0] not in {*others, *self.constants}]

    def pick(self, table: pa.Table) -> dict[Column, pa.Array]:
        """Each column's values in the table; nulls for an optional one that it lacks."""
        picked = dict.fromkeys(self._columns, pa.nulls(len(table), pa.string()))
        for column, (header, *inner) in self._routes.items():
            values = to_arrow(table.column(header))
            picked[column] = step_into(
                values, inner, "categorical" if column.type == "vector" else column.type
            )
            if inner and column.required and pa.types.is_null(picked[column].type):
                raise ConfigError(f'{column.key}: in {self._source}, "{header}" has no such field.')
            if column.type == "time" and not column.format:
                picked[column] = self._dates.read(simplified(picked[column]))
        return picked

    def _route(self, column: Column, headers: Sequence[str]) -> list[str] | None:
        routes = [[column.path], column.path.split(".")]
        if EACH in routes[1]:
            routes = routes[1:]
        elif self._name_first and column.role in ("feature", "group", "where"):
            routes.insert(0, [column.name])
        elif column.name != column.path and may_go_by_name(column, self._columns):
            routes.append([column.name])
        for first, *inner in routes:
            if first in headers:
                return [first, *inner]
            alike = [header for header in headers if plain(header) == plain(first)]
            if len(alike) > 1:
                raise InputError(f'both "{alike[0]}" and "{alike[1]}" could be "{first}". Rename one.')
            if alike:
                return [alike[0], *inner]
        return None

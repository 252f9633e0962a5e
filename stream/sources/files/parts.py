"""Where a table's files are: one file, a folder or a glob, here or in an object store.

A subfolder named key=value adds that column, as in Spark and Hive.
"""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from stream.config.values import as_url
from stream.errors import InputError

_NULL = "__HIVE_DEFAULT_PARTITION__"
_WILDCARD = re.compile(r"[*?[]")


class Part(NamedTuple):
    """One file of a table, with the columns that its folders' names give."""

    system: fs.FileSystem
    path: PurePosixPath
    size: int
    constants: dict[str, str | None] = {}

    def open(self) -> pa.NativeFile:
        """For reading, from any place in it."""
        return self.system.open_input_file(str(self.path))


def parts_of(source: Path) -> list[Part]:
    """The files of a table, in order. Within a folder, names that start with _ or . are skipped."""
    system, path = _located(source)
    if (found := system.get_file_info(str(path))).type == fs.FileType.File:
        return [Part(system, path, found.size)]
    wild = next((at for at, step in enumerate(path.parts) if _WILDCARD.search(step)), None)
    if found.type == fs.FileType.Directory:
        folder, pattern = path, path.parts[:0]
    elif wild is not None:
        folder, pattern = PurePosixPath(*path.parts[:wild]), path.parts[wild:]
    else:
        raise FileNotFoundError
    parts = []
    for file in sorted(
        system.get_file_info(fs.FileSelector(str(folder), recursive=True)),
        key=lambda own: own.path.split("/"),
    ):
        steps = PurePosixPath(file.path).relative_to(folder).parts
        if (
            file.is_file
            and file.size
            and _matches(steps, pattern)
            and not any(step.startswith(("_", ".")) for step in steps)
        ):
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            constants = {key: None if value == _NULL else value for key, value in pairs}
            parts.append(Part(system, PurePosixPath(file.path), file.size, constants))
    if not parts:
        raise InputError("no file matches this pattern." if pattern else "this folder holds no file of rows.")
    if len({part.path.suffix for part in parts}) > 1:
        raise InputError(
            "this folder holds files of several kinds. Name the files to read, as in FOLDER/*.csv."
        )
    return parts


def _matches(steps: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    """Whether the pattern matches the file, or a folder that it lies in. `**` stands for any folders."""
    if not pattern or not steps:
        return not pattern
    if pattern[0] == "**":
        return _matches(steps, pattern[1:]) or _matches(steps[1:], pattern)
    return fnmatchcase(steps[0], pattern[0]) and _matches(steps[1:], pattern[1:])


def _located(source: Path) -> tuple[fs.FileSystem, PurePosixPath]:
    if not (url := as_url(source)):
        return fs.LocalFileSystem(), PurePosixPath(source.absolute().as_posix())
    scheme, _, path = url.partition("://")
    return _bucket(scheme.removesuffix("a"), path.partition("/")[0]), PurePosixPath(path)


@lru_cache
def _bucket(scheme: str, bucket: str) -> fs.FileSystem:
    return fs.FileSystem.from_uri(f"{scheme}://{bucket}")[0]

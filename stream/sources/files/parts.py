"""A table saved as a folder of parts, as Spark saves it. A subfolder named key=value adds that column."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from stream.errors import InputError

_NULL = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    """One file of a table, with the columns that its folders' names give."""

    path: Path
    constants: dict[str, str | None]


def parts_of(path: Path) -> list[Part]:
    """The files of a table, in order. A file is its only part. Names starting with _ or . are skipped."""
    if not path.is_dir():
        return [Part(path, {})]
    parts = []
    for file in sorted(filter(Path.is_file, path.rglob("*"))):
        steps = file.relative_to(path).parts
        if not any(step.startswith(("_", ".")) for step in steps) and file.stat().st_size:
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            parts.append(Part(file, {key: None if value == _NULL else value for key, value in pairs}))
    if not parts:
        raise InputError("this folder holds no file of rows.")
    if len({"".join(part.path.suffixes[-1:]) for part in parts}) > 1:
        raise InputError("this folder holds files of several kinds. Name the files to read.")
    return parts

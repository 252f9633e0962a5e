"""Errors that a user can act on, split by who is at fault. Each message names the cause and the fix."""

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from difflib import get_close_matches
from pathlib import Path


class DriftgaugeError(Exception):
    """A failure whose message is for the user, and which ends a command with `exit_code`."""

    exit_code = 1


class ConfigError(DriftgaugeError):
    """The config or the command line is wrong."""

    exit_code = 2


class InputError(DriftgaugeError):
    """A file or a table cannot be read as it stands."""


class BrokerError(DriftgaugeError):
    """Kafka did not answer, or refused."""


class TopicError(BrokerError):
    """One topic is missing, or may not be read. Other topics are not affected."""

    def __init__(self, message: str, topic: str = "") -> None:
        super().__init__(message)
        self.topic = topic


class RegistryError(DriftgaugeError):
    """The Schema Registry did not answer, or refused."""


class StoreError(DriftgaugeError):
    """The store cannot be read or written."""


@contextmanager
def prefixed(kind: type[DriftgaugeError], prefix: str) -> Iterator[None]:
    """Says which model or file an error is about, for code that sees only the one."""
    try:
        yield
    except kind as error:
        raise kind(f"{prefix}{error}") from None


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turns an OSError into an error that names the path being written."""
    try:
        yield
    except OSError as error:
        raise DriftgaugeError(f"{path}: it cannot be written: {error.strerror or error}.") from None


def refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Raises if the output is an input, by any path or link, or lies in a folder that is one."""
    places = [place for place in (output, *output.resolve().parents) if place.exists()]
    for path in inputs:
        named = [path] if path.exists() else Path(path.anchor).glob(str(path.relative_to(path.anchor)))
        if any(own.samefile(place) for own in named for place in places):
            raise ConfigError(
                f"{output}: that would write over {path}, which is an input. Name another file."
            )


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known names, or else lists some."""
    names = list(known)
    holding_it = [name for name in names if wrong in re.split(r"[._]", name)]
    very_close = get_close_matches(wrong, names, n=1, cutoff=0.8)
    if nearest := very_close or holding_it or get_close_matches(wrong, names):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def install(extra: str) -> str:
    """The command that adds an extra. It needs no package index for driftgauge itself, which is there."""
    return f'pip install "driftgauge[{extra}]"'


def about_model(name: str) -> AbstractContextManager[None]:
    """Puts the model's key in front of any `ConfigError` raised within."""
    return prefixed(ConfigError, f"models.{name}.")

"""What `check` has to say, a line at a time."""

import re
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from stream.config.root import Config
from stream.errors import DriftgaugeError
from stream.sources.kafka.security import secrets_in


class Remark(NamedTuple):
    """One line of the report, with the exit code that it calls for."""

    level: Literal["ok", "warning", "problem"]
    """With a warning the service runs and its figures are right, but it sees less than it could."""
    text: str
    exit_code: int = 0
    varies_by_segment: bool = False


def ok(text: str) -> Remark:
    """A remark that something works."""
    return Remark("ok", text)


def warning(text: str) -> Remark:
    """A remark that leaves the exit code at 0."""
    return Remark("warning", text)


def problem(error: DriftgaugeError) -> Remark:
    """A remark that fails the check with the error's exit code."""
    return Remark("problem", str(error), error.exit_code)


def of_each_segment(remark: Remark) -> Remark:
    """Marks what must be said of a segment too, though its model has been checked."""
    return remark._replace(varies_by_segment=True)


def without_secrets(remark: Remark, config: Config) -> Remark:
    """Masks the config's secrets in a remark, since a client's own error may quote a setting."""
    secrets = secrets_in(config.kafka)
    if registry := config.schema_registry:
        secrets += [registry.password or "", urlsplit(registry.url).password or "", registry.token or ""]
        secrets += [registry.oauth.client_secret] if registry.oauth else []
    text = remark.text
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return remark._replace(text=text)

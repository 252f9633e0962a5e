"""Reading driftgauge.yaml. No message quotes the file's lines, which may hold secrets."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stream.config.encoding import encoding_of
from stream.config.root import Config, SchemaRegistry
from stream.errors import ConfigError

_PLAIN_WORDS = {
    "missing": "this key is required. Add it.",
    "model_type": "this must be a mapping of keys to values.",
    "dict_type": "this must be a mapping of keys to values.",
    "tuple_type": "this must be a list, as in [1, 2].",
}
# Text copied from a web page has no-break spaces where YAML needs plain ones: in indents and after keys.
_PASTED_SPACE = re.compile(r"^[ \xa0]+|(?<=:)\xa0+", re.MULTILINE)


_NEEDS_QUOTES = (
    "this is not valid YAML. Mend it there; a value that holds any of * ! & @ % : , # may need quotes"
)
_SECTIONS_WITH_SECRETS = ("kafka", "schema_registry")


class _Mistake(yaml.MarkedYAMLError):
    """A YAML error in our own words. The parser's messages quote the text at fault, perhaps a password."""


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for pydantic to cast: YAML would turn `no` into False and `010` into 8."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        is_unknown_alias = isinstance(event, yaml.AliasEvent) and event.anchor not in self.anchors
        if is_unknown_alias or getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise _Mistake(problem=_NEEDS_QUOTES, problem_mark=event.start_mark)
        return super().compose_node(parent, index)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                name = f'"{key.value}"' if value.value else "a key"  # a bare word may be part of a password
                raise _Mistake(problem=f"{name} is given twice. Remove one", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def load_config(source: str | os.PathLike[str] | Mapping[str, Any]) -> Config:
    """The config in a file or a mapping. Relative paths are relative to the file."""
    if isinstance(source, Mapping):
        return _validate(dict(source), Path(), "")
    return _validate(_read(Path(source)), Path(source).absolute().parent, f"{source}: ")


def load_connection(
    source: Path | Mapping[str, Any], registry: str | None = None
) -> tuple[dict[str, Any], Config]:
    """Only the keys that say how to reach Kafka: as written, with each ${VAR} unread, and as a config."""
    given = _read(source) if isinstance(source, Path) else source
    keys = ("kafka", "kafka_client", "schema_registry") if isinstance(given, dict) else ()
    written = {key: given[key] for key in keys if key in given} | (
        {"schema_registry": registry} if registry else {}
    )
    stand_in = {"model": {"window": "1h", "fields": {"score": "score"}}}  # a config must have a model
    origin = f"{source}: " if isinstance(source, Path) else ""
    return written, _validate({**written, "models": stand_in}, Path(), origin)


def _validate(given: Any, folder: Path, origin: str) -> Config:
    for name in _SECTIONS_WITH_SECRETS if isinstance(given, dict) else ():
        section = given.get(name)
        # In {password: a,b} the rest of the password becomes a key, which an error would name.
        if isinstance(section, dict) and _has_bare_key(section):
            raise ConfigError(
                f"{origin}{name}: a key has no value. Give it one, with a space after the colon; "
                "a value that holds a comma needs quotes."
            )
    try:
        return Config.model_validate(_expand(given, origin, ()), context={"folder": folder})
    except ValidationError as error:
        raise ConfigError("\n".join(origin + _explain(detail) for detail in error.errors())) from None


def _has_bare_key(section: dict[str, Any]) -> bool:
    return any(
        _has_bare_key(value)
        if isinstance(value, dict)
        else value is None and key not in SchemaRegistry.model_fields
        for key, value in section.items()
    )


def _read(path: Path) -> Any:
    try:
        content = path.read_bytes()
        text = content.decode(encoding_of(content))
        return yaml.load(_PASTED_SPACE.sub(lambda match: " " * len(match[0]), text), _TextLoader)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}. Name the config file with -c.") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cause = error.problem if isinstance(error, _Mistake) else _NEEDS_QUOTES
        cause = "there is a tab. Indent with spaces, not tabs" if "'\\t'" in str(error.problem) else cause
        raise ConfigError(f"{path}: {line}{cause}.") from None
    except yaml.YAMLError, UnicodeError:
        raise ConfigError(f"{path}: this is not plain text. Save it as UTF-8.") from None


def _expand(value: Any, origin: str, keys: tuple[str, ...]) -> Any:
    """Replaces each ${VAR} with the environment's value."""

    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise ConfigError(f"{origin}{'.'.join(keys)}: ${{{match[1]}}} is not in the environment. Set it.")
        return os.environ[match[1]]

    if isinstance(value, Mapping):
        return {key: _expand(inner, origin, (*keys, str(key))) for key, inner in value.items()}
    if isinstance(value, list):
        return [_expand(inner, origin, keys) for inner in value]
    return re.sub(r"\$\{(\w+)\}", variable, value) if isinstance(value, str) else value


def _explain(error: ErrorDetails) -> str:
    keys = [*map(str, error["loc"]), error.get("ctx", {}).get("key")]
    message = _PLAIN_WORDS.get(error["type"], error["msg"])
    message = message.removeprefix("Value error, ").replace("Input should", "this should")
    ending = "" if message.endswith((".", "?")) else "."
    return f"{'.'.join(filter(None, keys)) or 'the config'}: {message}{ending}"

"""YAML for people to read: keys in their given order, no anchors, and long expressions as blocks."""

from typing import Any

import yaml


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def to_yaml(content: Any) -> str:
    """Writes plain values only, and folds no line under 1,000 characters."""
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=1000)

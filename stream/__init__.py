"""driftgauge's engine. `replay` runs it over a DataFrame, and `compare` says how two differ."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream.api import compare, init, replay
    from stream.outputs.comparison import Comparison
    from stream.outputs.report import Report

__all__ = ["Comparison", "Report", "compare", "init", "replay"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without the numerical libraries.
    if name in __all__:
        return getattr(import_module("stream.api"), name)
    raise AttributeError(f"module 'stream' has no attribute {name!r}")

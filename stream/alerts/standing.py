"""What is known of a model apart from its windows. It is stored, so every replica tells the same."""

from dataclasses import dataclass

from stream.events.tally import Tally


@dataclass
class WarmupProgress:
    """How far the gathering of a reference has come."""

    grew_at_ms: int
    tally: Tally
    """Its `events` are those in the period."""
    span_ms: tuple[int, int] | None = None
    """The period, once its start is known."""


@dataclass
class Standing:
    """A cause is one line that names the fault and its fix."""

    failure: str = ""
    """Why the model cannot run."""
    pending_edit: str = ""
    """Why an edit of its config is not in force. The model runs on as it was."""
    warmup: WarmupProgress | None = None

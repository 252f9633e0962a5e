"""What an edit of a model's config touches, and so how much of its stored plan must change."""

from enum import IntEnum, auto
from typing import Any

from stream.config.model import ModelConfig

_TIMING = ("topics", "format", "start", "segments", "grace", "expect_every", "retention")
_LABEL_TIMING = {"topic", "format", "wait"}


class Edit(IntEnum):
    """From least to most."""

    TIMING = auto()
    """Nothing that a plan holds."""
    THRESHOLDS = auto()
    READING = auto()
    """Things are removed, or found elsewhere in the events. What is left keeps its reference."""
    WINDOW = auto()
    """The reference stays, but its cycles are better learnt again from its rows."""
    FITTING = auto()
    """Something must be fitted to the reference's rows."""
    REFERENCE = auto()


def edit_between(old: ModelConfig, new: ModelConfig) -> Edit:
    """The most that it touches."""
    ignored: Any = dict.fromkeys(_TIMING, True) | {"labels": _LABEL_TIMING}
    thresholds = ignored | {"alerts": True, "limits": True, "features": {"__all__": {"min_effect"}}}
    differences = {
        Edit.REFERENCE: old.model_dump(include={"reference"}) != new.model_dump(include={"reference"}),
        Edit.FITTING: bool(refitted(old, new)),
        Edit.WINDOW: (old.window_size, old.timezone) != (new.window_size, new.timezone),
        Edit.READING: old.labels_come_later != new.labels_come_later
        or old.model_dump(exclude=thresholds) != new.model_dump(exclude=thresholds),
        Edit.THRESHOLDS: old.model_dump(exclude=ignored) != new.model_dump(exclude=ignored),
    }
    return next((edit for edit, differs in differences.items() if differs), Edit.TIMING)


def refitted(old: ModelConfig, new: ModelConfig) -> list[str]:
    """The config's keys whose part of the plan must come from the reference's rows."""
    before, now = _fitted(old), _fitted(new)
    return [key for key, settings in now.items() if key not in before or before[key] != settings]


def with_timing_of(stored: ModelConfig, new: ModelConfig) -> ModelConfig:
    """The stored config, with whatever of the new one needs no change of plan."""
    changes = {name: getattr(new, name) for name in _TIMING}
    if stored.labels and new.labels and stored.labels_come_later and new.labels_come_later:
        changes["labels"] = stored.labels.model_copy(
            update={name: getattr(new.labels, name) for name in _LABEL_TIMING}
        )
    return stored.replace(**changes)


def with_thresholds_of(stored: ModelConfig, new: ModelConfig) -> ModelConfig:
    """The stored config, with the new one's budget, effects and limits."""
    features = {
        name: feature.model_copy(update={"min_effect": new.features.get(name, feature).min_effect})
        for name, feature in stored.features.items()
    }
    return stored.replace(alerts=new.alerts, limits=new.limits, features=features)


def _fitted(model: ModelConfig) -> dict[str, object]:
    fields, labels = model.fields, model.labels
    fitted: dict[str, object] = {"where": model.where, "task": model.task, "favourable": model.favourable}
    fitted |= {f"features.{name}": (feature.type, feature.edges) for name, feature in model.features.items()}
    fitted |= {f"groups.{name}": (group.cuts, group.baseline) for name, group in model.groups.items()}
    fitted |= {f"intersections.{'.'.join(names)}": () for names in model.intersections}
    fitted |= {f"fields.scores.{name}": () for name in fields.scores}
    fitted |= {"fields.score": fields.score and (fields.score.higher, fields.score.edges)}
    fitted |= {"fields.decision": fields.decision and [fields.decision.positive]}
    if model.has_labels:
        fitted["labels"] = model.positive_labels, labels and labels.absent, labels.where if labels else {}
    return fitted

"""What two tables share, as a model that needs no config."""

from collections.abc import Mapping
from typing import Any

from stream.config.model import MAX_ATTRIBUTES, ModelConfig
from stream.config.values import WEEK_MS
from stream.errors import InputError
from stream.metrics.keys import Key
from stream.offline.compare import Comparable
from stream.onboarding.inference.features import (
    choose_features,
    likely_cut,
    likely_favourable,
    possible_groups,
)
from stream.onboarding.inference.polarity import find_polarity
from stream.onboarding.inference.profile import Profile
from stream.onboarding.inference.roles import Roles, find_roles
from stream.onboarding.inference.sample import sample_rows
from stream.sources.files import name_of
from stream.sources.files.columns import plain
from stream.sources.files.formats import Rows
from stream.wording import category


def comparable(reference: Rows, current: Rows) -> Comparable:
    """A model of the columns that both tables have. Types are inferred from the first, as `init` does."""
    sampled = sample_rows(current)
    first = {plain(column.path): column for column in sample_rows(reference).profiles()}
    second = {plain(column.path): column for column in sampled.profiles()}
    profiles = [column for name, column in first.items() if name in second]
    missing, new = (
        [column.path for name, column in own.items() if name not in other and not _is_row_label(column)]
        for own, other in ((first, second), (second, first))
    )
    filled = [column.path for column in profiles if column.kind == "empty" != second[plain(column.path)].kind]
    found = find_roles(profiles)
    # A label is compared as any other column is.
    outputs = {role: column for role, column in found.fields.items() if role in ("score", "decision")}
    known = {role: column for role, column in found.fields.items() if role == "id"}
    features = choose_features(profiles, Roles(fields=outputs | known), WEEK_MS, slice(None))
    left_out = {
        **dict.fromkeys(missing, "only in the first table"),
        **dict.fromkeys(new, "only in the second table"),
        **{column.path: "the id" for column in known.values()},
        **features.left_out,
    }
    if not features.watched and not outputs:
        reasons = "; ".join(f"{category(path)}: {why}" for path, why in [*left_out.items()][::-1][:8])
        raise InputError(
            f"{name_of(reference)} and {name_of(current)} share no column of numbers or categories "
            f"({reasons})." + " Check that their headers agree." * (not profiles)
        )
    watched = {name: {"type": column.kind, "from": column.path} for name, column in features.watched.items()}
    model = {
        "task": found.task,
        "window": f"{sampled.rows} rows",
        "fields": {role: {"from": column.path} for role, column in outputs.items()},
        "features": watched,
    }
    one_sided = [Key("missing_column", path) for path in missing]
    one_sided += [Key("new_column", path) for path in (*new, *filled)]
    outcomes = _outcomes(model, found, possible_groups(features.watched))
    return Comparable(ModelConfig.model_validate(model), left_out, one_sided, outcomes)


def _outcomes(model: dict[str, Any], roles: Roles, groups: Mapping[str, Profile]) -> ModelConfig | None:
    """A model of the outputs, the label and the groups alone, if there is anything to measure with them."""
    fields: dict[str, Any] = {role: dict(own) for role, own in model["fields"].items()}
    more: dict[str, Any] = {}
    if fields and (label := roles.fields.get("label")):
        fields["label"] = {"from": label.path}
        if roles.task == "binary" and (polarity := find_polarity(roles.fields)):
            for role, positive in (("label", polarity.labels), ("decision", polarity.decisions)):
                fields.get(role, {}).update({"positive": positive} if positive else {})
            fields.get("score", {}).update({"higher": "negative"} if polarity.is_inverted else {})
    if groups and roles.task != "regression" and (decision := roles.fields.get("decision")):
        more["favourable"] = likely_favourable(decision)
        more["groups"] = {
            name: {"from": own.path, "cuts": [likely_cut(own)] if own.kind == "numeric" else None}
            for name, own in list(groups.items())[:MAX_ATTRIBUTES]
        }
    is_useful = more or "label" in fields
    return (
        ModelConfig.model_validate(model | {"features": {}, "fields": fields} | more) if is_useful else None
    )


def _is_row_label(column: Profile) -> bool:
    return column.kind == "index" or (column.kind == "id" and column.path in ("index", "level_0", "X", "_c0"))

"""What two tables share, as a model that needs no config."""

from stream.config.model import ModelConfig
from stream.config.values import WEEK_MS
from stream.errors import InputError
from stream.metrics.keys import Key
from stream.offline.compare import Comparable
from stream.onboarding.inference.features import choose_features
from stream.onboarding.inference.profile import Profile
from stream.onboarding.inference.roles import Roles, find_roles
from stream.onboarding.inference.sample import sample_rows
from stream.sources.files import name_of
from stream.sources.files.columns import plain
from stream.sources.files.formats import Rows
from stream.wording import category


def comparable(reference: Rows, current: Rows) -> Comparable:
    """Types are inferred from the first table, as `init` does."""
    sampled = sample_rows(current)
    first, second = (
        {plain(each.path): each for each in sample.profiles()} for sample in (sample_rows(reference), sampled)
    )
    profiles = [each for name, each in first.items() if name in second]
    missing, new = (
        [each.path for name, each in own.items() if name not in other and not _is_row_label(each)]
        for own, other in ((first, second), (second, first))
    )
    filled = [each.path for each in profiles if each.kind == "empty" != second[plain(each.path)].kind]
    found = find_roles(profiles)
    # A label is compared as any other column is.
    outputs = {role: each for role, each in found.fields.items() if role in ("score", "decision")}
    known = {role: each for role, each in found.fields.items() if role == "id"}
    features = choose_features(profiles, Roles(fields=outputs | known), WEEK_MS, slice(None))
    left_out = {
        **dict.fromkeys(missing, "only in the first table"),
        **dict.fromkeys(new, "only in the second table"),
        **{each.path: "the id" for each in known.values()},
        **features.left_out,
    }
    if not features.watched and not outputs:
        reasons = "; ".join(f"{category(path)}: {why}" for path, why in [*left_out.items()][::-1][:8])
        raise InputError(
            f"{name_of(reference)} and {name_of(current)} share no column of numbers or categories "
            f"({reasons})." + " Check that their headers agree." * (not profiles)
        )
    model = {
        "task": found.task,
        "window": f"{sampled.rows} rows",
        "fields": {role: {"from": each.path} for role, each in outputs.items()},
        "features": {name: {"type": each.kind, "from": each.path} for name, each in features.watched.items()},
    }
    one_sided = [Key("missing_column", path) for path in missing] + [
        Key("new_column", path) for path in (*new, *filled)
    ]
    return Comparable(ModelConfig.model_validate(model), left_out, one_sided)


def _is_row_label(column: Profile) -> bool:
    return column.kind == "index" or (column.kind == "id" and column.path in ("index", "level_0", "X", "_c0"))

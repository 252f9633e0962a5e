"""The text of a first config, from a file or a topic."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from stream.clock import Clock
from stream.errors import InputError, prefixed
from stream.onboarding.inference.draft import Draft, draft_from_messages, draft_from_sample
from stream.onboarding.inference.envelopes import CLOUD_HEADERS
from stream.onboarding.inference.sample import sample_rows
from stream.onboarding.inference.timing import FEWEST_ROWS
from stream.onboarding.inference.writing import model_lines, scalar
from stream.onboarding.newest import read_newest
from stream.outputs.yaml_text import to_yaml
from stream.sources.files.formats import Progress, no_progress
from stream.sources.kafka.interface import Broker
from stream.wording import counted


class Written(NamedTuple):
    """A config's text, and a few lines about it for the terminal."""

    text: str
    summary: str


def from_file(file: Path, folder: Path, clock: Clock, progress: Progress = no_progress) -> Written:
    """Drafts a config from a file of events. `folder` is where the config will be."""
    sample = sample_rows(file, progress)
    with prefixed(InputError, f"{file}: "):
        draft = draft_from_sample(sample, clock())
    whole_file = Path(os.path.relpath(file, folder)).as_posix() if sample.rows < FEWEST_ROWS else None
    lines = [
        f"# Inferred from {counted(sample.rows, 'row')} of {scalar(file.name)}.",
        "# kafka: {bootstrap.servers: localhost:9092}  # needed by `driftgauge run`",
        *model_lines(file.name.split(".")[0][:100] or "model", draft, None, whole_file),
    ]
    return Written("\n".join([*lines, ""]), _summary(draft, whole_file))


def from_topic(topic: str, broker: Broker, settings: Mapping[str, Any], clock: Clock) -> Written:
    """Drafts a config from a topic. `settings` are the config's other keys, as the user wrote them."""
    newest = read_newest(broker, topic, CLOUD_HEADERS, clock)
    with prefixed(InputError, f'topic "{topic}": '):
        if newest is None:
            raise InputError("it has no messages. Send some, or run init on a file of events.")
        if newest.is_framed:
            raise InputError(
                "its messages are framed for a Schema Registry, and init reads only plain JSON. Run init on "
                "a file of the same events, then add topic, schema_registry and format (avro, protobuf "
                "or json_schema)."
            )
        draft = draft_from_messages(newest, clock())
    inside = f", as {' and '.join(draft.envelope.names)} messages" if draft.envelope.names else ""
    lines = [
        f"# Inferred from the newest {counted(len(newest.messages), 'message')} of {scalar(topic)}{inside}.",
        to_yaml(dict(settings)).rstrip(),
        *model_lines(topic[:100], draft, topic, None),
    ]
    return Written("\n".join([*lines, ""]), _summary(draft, None))


def _summary(draft: Draft, whole_file: str | None) -> str:
    fields = ", ".join(f"{role} from {scalar(column.path)}" for role, column in draft.roles.fields.items())
    reference = "the whole file" if whole_file else f"the first {draft.timing.first}"
    watched, left_out = draft.features
    lines = [
        f"A {draft.roles.task} model in windows of {draft.timing.window}, judged against {reference}.",
        f"Fields: {fields or 'none found'}.",
        f"{counted(len(watched), 'feature')} watched, {counted(len(left_out), 'column')} left out.",
    ]
    return "\n".join([*lines, *draft.notes])

"""The text of a first config, from a file or a topic."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stream.clock import Clock
from stream.config.values import as_url
from stream.errors import InputError, prefixed
from stream.onboarding.inference.draft import Draft, draft_from_messages, draft_from_sample
from stream.onboarding.inference.sample import sample_rows
from stream.onboarding.inference.timing import FEWEST_ROWS
from stream.onboarding.inference.topic_sample import SAMPLED_HEADERS, sample_topics
from stream.onboarding.inference.writing import model_lines, scalar
from stream.onboarding.newest import read_newest
from stream.outputs.yaml_text import to_yaml
from stream.sources.files import name_of, short_name_of
from stream.sources.files.formats import Progress, Rows, no_progress
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker
from stream.wording import counted


class Written(NamedTuple):
    """A config's text, and a few lines about it for the terminal."""

    text: str
    summary: str


def from_rows(source: Rows, folder: Path, clock: Clock, progress: Progress = no_progress) -> Written:
    """Drafts a config from a file or a table of events. `folder` is where the config will be."""
    sample, whole_file, name = sample_rows(source, progress, may_hold_messages=True), None, ""
    with prefixed(InputError, f"{name_of(source)}: "):
        draft = draft_from_sample(sample, clock())
    if isinstance(source, Path):
        steps = [step for step in source.parts if not re.search(r"[*?[]", step)]
        name = steps[-1].split(".")[0] if steps else ""
        if sample.rows < FEWEST_ROWS:
            whole_file = as_url(source) or Path(os.path.relpath(source, folder)).as_posix()
    lines = [
        f"# Inferred from {counted(sample.rows, 'row')} of {scalar(short_name_of(source))}.",
        "# kafka: {bootstrap.servers: localhost:9092}  # needed by `driftgauge run`",
        *model_lines(name[:100] or "model", draft, (), whole_file),
    ]
    return Written("\n".join([*lines, ""]), _summary(draft, whole_file))


def from_topics(
    topics: Sequence[str], broker: Broker, settings: Mapping[str, Any], clock: Clock, formats: Formats
) -> Written:
    """Drafts a config from a model's topics. `settings` are the config's other keys, as written."""
    stem, _, side = topics[0].rpartition(".")
    if len(topics) == 1 and stem.startswith("seldon.") and side in ("inputs", "outputs"):
        topics = [f"{stem}.inputs", f"{stem}.outputs"]
    newest = {}
    for topic in topics:
        if not (found := read_newest(broker, topic, SAMPLED_HEADERS, clock)):
            raise InputError(
                f'topic "{topic}": it has no messages. Send some, or run init on a file of events.'
            )
        newest[topic] = found
    with prefixed(InputError, f'topic "{topics[0]}": '):
        draft = draft_from_messages(sample_topics(newest, formats), clock())
    inside = f", as {' and '.join(draft.envelope.names)} messages" if draft.envelope.names else ""
    messages = counted(sum(len(own.messages) for own in newest.values()), "message")
    lines = [
        f"# Inferred from the newest {messages} of {' and '.join(map(scalar, topics))}{inside}.",
        to_yaml(dict(settings)).rstrip(),
        *model_lines(topics[0].removesuffix(".inputs")[:100], draft, topics, None),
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

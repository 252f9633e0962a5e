"""Trying all that the service will need. One failure never hides another, and nothing is written."""

from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path

from stream.alerts.alert_set import AlertSet
from stream.clock import Clock
from stream.config.edits import Edit, edit_between, refitted, with_thresholds_of
from stream.config.model import ModelConfig
from stream.config.root import SEGMENT_MARK, Config
from stream.errors import ConfigError, DriftgaugeError
from stream.events.batch import RawBatch
from stream.offline.replay import read_periods
from stream.onboarding.check import access, contents, feeds, traffic
from stream.onboarding.check.remarks import Remark, of_each_segment, ok, problem, warning, without_secrets
from stream.onboarding.newest import Newest, decoded, read_newest, together
from stream.pipeline.training import plan_for
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.service.runnable import obstacles
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker
from stream.sources.reference import (
    SharedReading,
    fit_period,
    fit_rows,
    is_file_in_force,
    reference_events,
    reference_file,
    source_of,
    values_in,
)
from stream.sources.segments import with_segments
from stream.store.probe import stored_plans
from stream.wording import counted

_MIN_REFERENCE_ROWS = 150


class Check:
    """One run of `driftgauge check` over a config."""

    def __init__(
        self, config: Config, connect: Callable[[Config], Broker], clock: Clock, file: Path | None = None
    ) -> None:
        """With a `file`, its rows are tried in place of the topics' messages."""
        self._config, self._connect, self._clock, self._file = config, connect, clock, file
        self._broker: Broker | None = None
        self._stored: dict[str, Plan] = {}
        self._plans: dict[str, Plan] = {}
        self._newest: dict[tuple[str, frozenset[str]], Newest | None] = {}
        self._references = SharedReading()

    def remarks(self, only: str | None = None) -> Iterator[tuple[str, Remark]]:
        """Runs the checks. Each remark comes with what it is about: the store, Kafka or a model."""
        models = self._config.select(only)
        yield from self._about("store", self._store())
        if not self._file and (topics := [topic for model in models.values() for topic in model.topics]):
            yield from self._about("kafka", self._kafka(topics[0]))
        for name, model in models.items():
            own = list(self._model(name, model))
            yield from self._about(name, own, self._segments(name, model, {remark.text for remark in own}))

    def _about(self, subject: str, *steps: Iterable[Remark]) -> Iterator[tuple[str, Remark]]:
        for remark in _each_of(*steps):
            plain = remark._replace(text=remark.text.removeprefix(f"{subject}: "))
            yield subject, without_secrets(plain, self._config)

    def _store(self) -> Iterator[Remark]:
        name, stored = stored_plans(self._config.store, self._config.models)
        self._stored = stored or {}
        yield ok(
            f"`driftgauge run` will create {name}." if stored is None else f"{name} can be read and written."
        )

    def _kafka(self, topic: str) -> Iterator[Remark]:
        broker = self._connect(self._config)
        of_group = list(access.remarks(broker, self._config, topic))
        self._broker = broker
        yield ok(f"connected to {self._config.kafka.get('bootstrap.servers', 'it')} with {broker.name}.")
        yield from of_group

    def _model(self, name: str, model: ModelConfig) -> Iterator[Remark]:
        can_run = () if self._file else _can_run(model, bool(self._config.kafka))
        steps = (self._reference(name, model), can_run, self._sample(name, model), self._labels(model))
        yield from _each_of(*steps, [traffic.budget(model)])

    def _segments(self, name: str, model: ModelConfig, said: set[str]) -> Iterator[Remark]:
        """Only what is wrong with each segment's own reference and traffic."""
        if name in self._stored and edit_between(self._stored[name].config, model) < Edit.REFERENCE:
            return
        for full_name, segment in with_segments({name: model}, values_in()).items():
            if full_name != name:
                for remark in _each_of(self._reference(full_name, segment), self._sample(full_name, segment)):
                    if remark.level != "ok" and remark.varies_by_segment and remark.text not in said:
                        yield remark._replace(text=f"{full_name.partition(SEGMENT_MARK)[2]}: {remark.text}")

    def _reference(self, name: str, model: ModelConfig) -> Iterator[Remark]:
        if name in self._stored and not self._file:
            if (edit := edit_between(self._stored[name].config, model)) < Edit.REFERENCE:
                yield from _in_force(self._stored[name], model, edit)
                return
            yield warning("reference: this key has changed, so `driftgauge run` will replace the reference.")
        if rows := reference_file(model):
            plan = fit_rows(model, rows, self._clock(), shared=self._references).alert_set.plan
            events = reference_events(model, rows, self._references)
            yield from contents.inverted_score(model, events, "the reference")
        elif self._file:
            period = read_periods([self._file], {name: model})[name]
            plan = fit_period(model, period, self._clock()).alert_set.plan
        else:
            yield ok("reference: a period of the stream, which `driftgauge run` reads before it judges.")
            return
        self._plans[name], count = plan, int(plan.reference[EVENTS])
        text = f"reference: {counted(count, 'row')} of {plan.origin}"
        if count >= _MIN_REFERENCE_ROWS:
            yield ok(f"{text}.")
        else:
            yield of_each_segment(warning(f"{text} hide small shifts. Give it more."))

    def _sample(self, name: str, model: ModelConfig) -> Iterator[Remark]:
        if self._file:
            yield from feeds.of_file(model, self._plans.get(name), self._file, self._clock())
        elif self._broker and (found := (yield from self._read(self._broker, model, of_labels=False))):
            yield from feeds.of_decisions(model, self._plans.get(name), *found, self._clock())

    def _labels(self, model: ModelConfig) -> Iterator[Remark]:
        if self._broker and (found := (yield from self._read(self._broker, model, of_labels=True))):
            yield from feeds.of_labels(model, *found, self._clock())

    def _read(
        self, broker: Broker, model: ModelConfig, of_labels: bool
    ) -> Generator[Remark, None, tuple[Newest, RawBatch] | None]:
        """The newest messages of the model's topics of that kind, and their rows."""
        found, decoders, formats = {}, {}, Formats(self._config)
        for topic, _, form, columns, shape in (feed for feed in model.feeds if feed.of_labels == of_labels):
            decoder = decoders[topic] = formats.decoder(form, columns, topic, shape)
            if (key := (topic, decoder.headers)) not in self._newest:
                self._newest[key] = read_newest(broker, topic, decoder.headers, self._clock)
            if not (newest := self._newest[key]):
                what = "label" if of_labels else "message"
                yield warning(f"{topic} is empty, so no {what} was tried. Check again once it has some.")
            elif form == "json" and not shape.payload and newest.is_framed:
                raise ConfigError(
                    f'format: the messages in "{topic}" are framed for a Schema Registry. '
                    "Set format to avro, protobuf or json_schema, and add schema_registry."
                )
            else:
                found[topic] = newest
        if not found:
            return None
        whole = Newest(together(found), all(own.is_everything for own in found.values()))
        return whole, decoded(found, decoders, model.label_columns if of_labels else model.columns)


def _each_of(*steps: Iterable[Remark]) -> Iterator[Remark]:
    """A step that fails says why, and the next is tried."""
    for step in steps:
        try:
            yield from step
        except DriftgaugeError as error:
            yield of_each_segment(problem(error))


def _in_force(plan: Plan, model: ModelConfig, edit: Edit) -> Iterator[Remark]:
    yield ok(
        f"reference: the stored one stays in use: {counted(int(plan.reference[EVENTS]), 'row')} "
        f"of {plan.origin}."
    )
    try:
        is_same = bool(plan.quiet_ms) or is_file_in_force(plan, model)
        fault = f"{plan.origin} now holds other rows, and is not the reference in force"
    except ConfigError:
        is_same, fault = False, f"{plan.origin} can no longer be read"
    if edit is Edit.THRESHOLDS:
        AlertSet(plan.replace(config=with_thresholds_of(plan.config, model))).check_limits()
    if edit is Edit.FITTING:
        keys = ", ".join(refitted(plan.config, model))
        if not is_same:
            yield problem(ConfigError(f"{keys}: this edit needs the reference's rows, but {fault}."))
        elif plan.quiet_ms:
            yield warning(
                f"{keys}: this edit comes into force only if the topic still holds the reference's period."
            )
        else:
            plan_for(model, reference_events(model, source_of(plan, model)))
    elif not is_same:
        yield warning(f"reference: {fault}. To replace the reference, run `driftgauge reference set FILE`.")


def _can_run(model: ModelConfig, names_kafka: bool) -> Iterator[Remark]:
    if not model.topics and not names_kafka:
        yield warning("topic: there is none, so only `replay` can use this model. To try a file: check FILE.")
        return
    yield from map(problem, obstacles(model))

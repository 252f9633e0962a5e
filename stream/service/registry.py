"""The service's models: a tracker for each topic of those that have a plan, and a warm-up for the rest."""

import logging
from collections.abc import Iterator

from stream.clock import Clock
from stream.config.model import ModelConfig
from stream.config.parts import Column, Format
from stream.config.root import Config
from stream.config.values import WindowSize
from stream.errors import ConfigError
from stream.events.decoding import Decoder
from stream.plan.plan import Plan
from stream.service.plans import add_new_parts, adopt, needs_plan
from stream.service.tracker import Tracker, start_ms_of
from stream.service.warmup import Warmup
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker, Wanted
from stream.sources.reference import about_model, fit_rows, reference_file
from stream.store.database import Store

log = logging.getLogger(__name__)
MAX_SERIES = 250_000
_SERIES_A_FIELD = 16  # counted in a scrape, rounded up
_SERIES_A_GROUP = 40


class ModelRegistry:
    """Enrols the config's models in the store, fitting or gathering a reference where one is needed."""

    def __init__(self, config: Config, store: Store, broker: Broker, clock: Clock) -> None:
        self._config, self._store, self._clock, self._formats = config, store, clock, Formats(config)
        check_runnable(config)
        self.trackers: list[Tracker] = []
        self.warmups: dict[str, Warmup] = {}
        for name, model in config.models.items():
            with about_model(name):
                self._enrol(name, model, broker)
        series = sum(_series(tracker.reader.plan) for tracker in self.trackers if not tracker.of_labels)
        if series > MAX_SERIES:
            raise ConfigError(
                f"models: they would export about {series:,} series, and the limit is {MAX_SERIES:,}. "
                "Watch fewer segments or intersections, or split the models over several services."
            )

    def _enrol(self, name: str, model: ModelConfig, broker: Broker) -> None:
        with self._store.write(name) as transaction:
            transaction.added_at_ms = transaction.added_at_ms or self._clock()
            add_new_parts(transaction)
            is_stale, has_plan = needs_plan(model, transaction), transaction.plan_id is not None
            start_ms = start_ms_of(model, transaction)
        if is_stale and (file := reference_file(model)):
            adopt(name, fit_rows(model, file, self._clock()), self._store)
        elif is_stale and model.reference:
            since_ms = start_ms if model.reference.first else None
            self.warmups[name] = Warmup(model, model.reference, broker, self._formats, self._clock, since_ms)
            log.info("%s: gathering its reference from %s", name, model.topic)
        if has_plan or name not in self.warmups:  # an older plan carries on until the new one is fitted
            self._track(name, model)

    def _track(self, name: str, model: ModelConfig) -> None:
        self.trackers += [
            Tracker(name, model, self._store, self._formats, topic, of_labels)
            for topic, of_labels, _, _ in model.feeds
        ]

    def warm_up(self, is_final: bool = False) -> bool:
        """Lets each warm-up read a batch. Returns whether a model has got its plan."""
        before = len(self.warmups)
        for name, warmup in list(self.warmups.items()):
            with about_model(name):
                trained = warmup.step(is_final)
            if trained:
                adopt(name, trained, self._store)
                self.warmups.pop(name).close()
                if not any(tracker.name == name for tracker in self.trackers):
                    self._track(name, self._config.models[name])
        return len(self.warmups) < before

    @property
    def topics(self) -> dict[str, Format]:
        """Every topic that a model reads, with its format."""
        return {topic: form for model in self._config.models.values() for topic, _, form, _ in model.feeds}

    def decoders(self) -> dict[str, Decoder]:
        """One for each topic, of all that its models' plans read."""
        columns: dict[str, list[Column]] = {}
        for tracker in self.trackers:
            columns.setdefault(tracker.topic, []).extend(tracker.reader.intake.columns)
        return {topic: self._formats.decoder(self.topics[topic], columns[topic]) for topic in columns}

    def wanted(self) -> Wanted:
        """For the plans that there are, and for those that the config will bring."""
        models = self._config.models.values()
        feeds = [(form, columns) for model in models for _, _, form, columns in model.feeds]
        feeds += [(self.topics[tracker.topic], tracker.reader.intake.columns) for tracker in self.trackers]
        headers = [self._formats.decoder(*feed).headers for feed in feeds]
        headers += [tracker.reader.headers for tracker in self.trackers]
        has_times = all(any(column.type == "time" for column in columns) for _, columns in feeds)
        return Wanted(not has_times, frozenset().union(*headers))

    def close(self) -> None:
        """Closes the consumers of unfinished warm-ups."""
        for warmup in self.warmups.values():
            warmup.close()


def _series(plan: Plan) -> int:
    groups = sum(len(attribute.named) for attribute in plan.attributes)
    return _SERIES_A_FIELD * len(plan.fields) + _SERIES_A_GROUP * groups


def check_runnable(config: Config) -> None:
    """Raises ConfigError for the first thing that keeps a model from being served."""
    for name, model in config.models.items():
        with about_model(name):
            for obstacle in obstacles(model):
                raise obstacle


def obstacles(model: ModelConfig) -> Iterator[ConfigError]:
    """What `replay` allows and the service does not."""
    if not model.topic or (model.labels and model.labels_come_later and not model.labels.topic):
        yield ConfigError(f"{'labels.' if model.topic else ''}topic: this key is required to run. Add it.")
    if model.window_size.unit == "rows":
        yield ConfigError("window: row windows are for files. Use a time, as in 1h.")
    if model.reference and model.reference.first and WindowSize.parse(model.reference.first).unit == "rows":
        yield ConfigError("reference.first: rows are for files. Use a time, as in 2d.")

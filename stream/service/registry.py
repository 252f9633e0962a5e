"""The service's models and their lives. Each runs, is being prepared, or has failed and will be tried again.

A model with a plan runs on it while a new one is being prepared, and also if that cannot be done.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from stream.clock import Clock
from stream.config.edits import with_timing_of
from stream.config.model import ModelConfig
from stream.config.parts import Column, Feed, Shape
from stream.config.root import Config
from stream.errors import BrokerError, ConfigError, DriftgaugeError, StoreError, TopicError
from stream.events.decoding import MessageDecoder
from stream.plan.plan import Plan
from stream.service.plans import add_new_parts
from stream.service.preparing import Preparation, Sources, prepare, segments_to_run
from stream.service.runnable import check_runnable
from stream.service.tracker import OvertakenError, RemovedError, Tracker
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker, Wanted
from stream.sources.reference import SharedReading
from stream.store.database import Store

log = logging.getLogger(__name__)

MAX_SERIES = 250_000
_SERIES_A_FIELD = 16  # counted in a scrape, rounded up
_SERIES_A_GROUP = 40
_FIRST_RETRY_MS = 5000
_LONGEST_RETRY_MS = 120_000
_PROBATION_MS = 5000  # a fault that comes straight back must not look mended meanwhile
_STEP_EVERY_MS = 500
_LONGEST_CAUSE = 400


@dataclass
class _Model:
    config: ModelConfig
    was_stored: bool = False
    trackers: list[Tracker] = field(default_factory=list)
    preparation: Preparation | None = None
    step: Future[bool | None] | None = None
    step_at_ms: int = 0
    is_waiting: bool = False
    """Whether its warm-up has read all that there is."""
    failure: Exception | None = None
    retry_at_ms: int | None = 0
    retry_after_ms: int = _FIRST_RETRY_MS
    mended_at_ms: int | None = None
    """When the stored failure can be taken back, if nothing fails until then."""


class ModelRegistry:
    """Only the loop's thread calls it. Preparations may run on another."""

    def __init__(
        self, config: Config, store: Store, broker: Broker, clock: Clock, in_background: bool
    ) -> None:
        check_runnable(config)
        self._config, self._store, self._clock = config, store, clock
        self._sources = Sources(store, broker, Formats(config), clock, SharedReading())
        self._worker = ThreadPoolExecutor(1) if in_background else None
        self._models = {name: _Model(model) for name, model in config.models.items()}
        self.models = dict(config.models)
        """Every model's config, segments too. It is replaced, never changed, so any thread may read it."""
        self.has_changed = False
        """Set when there are other trackers than before."""
        self.is_final = False
        self._start_due()

    @property
    def trackers(self) -> list[Tracker]:
        """Of the running models."""
        return [tracker for model in self._models.values() for tracker in model.trackers]

    @property
    def failures(self) -> list[str]:
        """The models that cannot run."""
        return [name for name, model in list(self._models.items()) if model.failure]

    @property
    def is_preparing(self) -> bool:
        """Whether some preparation has more to do with what there is."""
        return any(model.preparation and not model.is_waiting for model in self._models.values())

    @property
    def topics(self) -> list[str]:
        """Those to subscribe to. Only a topic's own failure changes them, and so causes a rebalance."""
        models = [model for model in self._models.values() if not isinstance(model.failure, TopicError)]
        return list(dict.fromkeys(feed.topic for model in models for feed in _feeds(model)))

    def is_running(self, tracker: Tracker) -> bool:
        """False once its model has failed, or has got another plan."""
        return tracker in self._models[tracker.name].trackers

    def decoders(self, trackers: Sequence[Tracker]) -> dict[tuple[str, Shape], MessageDecoder]:
        """One for each topic and shape, of all that the trackers read."""
        formats = {tracker.topic: tracker.feed.format for tracker in trackers}
        columns: dict[tuple[str, Shape], list[Column]] = defaultdict(list)
        for tracker in trackers:
            columns[tracker.topic, tracker.feed.shape] += tracker.reader.columns
        return {
            (topic, shape): self._sources.formats.decoder(formats[topic], own, topic, shape)
            for (topic, shape), own in columns.items()
        }

    def wanted(self) -> Wanted:
        """For the plans that there are, and for those that the config will bring."""
        feeds = [
            feed._replace(columns=[*feed.columns, *model.config.segment_values])
            for model in self._models.values()
            for feed in _feeds(model)
        ]
        feeds += [tracker.feed._replace(columns=tracker.reader.columns) for tracker in self.trackers]
        return self._sources.formats.wanted(feeds)

    @contextmanager
    def isolating(self, *names: str) -> Iterator[None]:
        """An error within fails those models, or its topic's. The store's errors and the broker's pass."""
        try:
            yield
        except TopicError as error:
            for name, model in self._models.items():
                is_known = isinstance(model.failure, TopicError) and model.failure.topic == error.topic
                if not is_known and any(feed.topic == error.topic for feed in _feeds(model)):
                    self._fail(name, error)
        except OvertakenError, BrokerError, StoreError:
            raise
        except Exception as error:
            if not names:
                raise
            for name in names:
                self._fail(name, error)

    def tend(self) -> None:
        """Tries failed models again, and moves preparations on."""
        if not self.is_final:
            self._start_due()
        for name, model in self._models.items():
            if model.preparation:
                with self.isolating(name):
                    self._prepare(name, model, model.preparation)
            is_sound = model.trackers or model.is_waiting
            if (
                is_sound
                and model.mended_at_ms is not None
                and (self.is_final or self._clock() >= model.mended_at_ms)
            ):
                self._note(name, failure="")
                model.mended_at_ms = None
        if not self.is_preparing:
            self._sources.references.forget()

    def follow_plans(self) -> None:
        """Takes up the plans that a command or another replica has stored. They may read other topics."""
        for name, model in self._models.items():
            if model.trackers:
                with self.isolating(name):
                    self._track(name, model)

    def expect_no_more(self) -> None:
        """From now on no warm-up waits for later events, and no model is tried again."""
        self.is_final = True
        for model in self._models.values():
            model.is_waiting = False

    def close(self) -> None:
        """Warm-ups save what they have gathered."""
        if self._worker:
            self._worker.shutdown(cancel_futures=True)
        for model in self._models.values():
            if model.preparation:
                model.preparation.close()

    def _start_due(self) -> None:
        while name := next(
            (name for name, model in self._models.items() if _is_due(model, self._clock())), None
        ):
            with self.isolating(name):
                self._start(name, self._models[name])

    def _start(self, name: str, model: _Model) -> None:
        with self._store.write(name) as transaction:
            if model.was_stored and not transaction.exists:
                raise RemovedError
            transaction.added_at_ms = transaction.added_at_ms or self._clock()
            add_new_parts(transaction)
            has_failed = bool(transaction.standing.failure)
        model.was_stored, model.failure, model.retry_at_ms, model.is_waiting = True, None, None, False
        model.mended_at_ms = self._clock() + _PROBATION_MS if has_failed else None
        if name in self._config.models:
            found = segments_to_run(name, self._config.models[name], self._store)
            model.config = found[name]
            self._models |= {own: _Model(config) for own, config in found.items() if own not in self._models}
            self.models = {own: entry.config for own, entry in self._models.items()}
        self._track(name, model)
        self._sources.references.forget()  # its file may have been mended
        model.preparation = prepare(name, model.config, self._sources, lambda: self.is_final)

    def _prepare(self, name: str, model: _Model, preparation: Preparation) -> None:
        if not model.step and (self._clock() >= model.step_at_ms or self.is_final):
            model.step = self._worker.submit(next, preparation, None) if self._worker else _now(preparation)
        if not model.step or not model.step.done():
            return
        step, model.step = model.step, None
        if error := step.exception():
            model.preparation = None
            if not isinstance(error, Exception) or isinstance(error, TopicError):
                raise error
            if model.trackers:
                log.error("%s: it runs on as it was. %s", name, error)
                self._note(name, pending_edit=_cause(error))
                self._retry_later(model)
            else:
                self._fail(name, error)
        elif (is_waiting := step.result()) is None:
            model.preparation = None
            self._note(name, pending_edit="")
            self._track(name, model)
        else:
            model.is_waiting, model.step_at_ms = is_waiting, self._clock() + _STEP_EVERY_MS * is_waiting

    def _track(self, name: str, model: _Model) -> None:
        """Runs the model on its stored plan, if it has one and is not doing so already."""
        with self._store.read(name) as transaction:
            if not transaction.exists:
                raise RemovedError
            plan_id = transaction.plan_id
            if plan_id is None or any(tracker.reader.plan_id == plan_id for tracker in model.trackers):
                return
            plan = transaction.alert_set(plan_id).plan
        others = [
            tracker.reader.plan for tracker in self.trackers if not tracker.of_labels and tracker.name != name
        ]
        if (series := sum(map(_series, [plan, *others]))) > MAX_SERIES:
            raise ConfigError(
                f"with it, there would be about {series:,} series, and the limit is {MAX_SERIES:,}. "
                "Watch fewer segments or intersections, or split the models over several services."
            )
        config = with_timing_of(plan.config, model.config)
        model.trackers = [Tracker(name, config, self._store, feed) for feed in config.feeds]
        self.has_changed = True

    def _fail(self, name: str, error: Exception) -> None:
        model, is_known = self._models[name], isinstance(error, DriftgaugeError)
        log.error("%s has failed: %s", name, _cause(error), exc_info=None if is_known else error)
        if model.preparation and not model.step:  # one in mid-step is closed when it is collected
            model.preparation.close()
        self.has_changed |= bool(model.trackers) or isinstance(error, TopicError)
        model.failure, model.trackers, model.mended_at_ms = error, [], None
        model.preparation = model.step = None
        self._retry_later(model)
        if isinstance(error, RemovedError):
            model.retry_at_ms = None
        self._note(name, failure=_cause(error))

    def _retry_later(self, model: _Model) -> None:
        model.retry_at_ms = self._clock() + model.retry_after_ms
        model.retry_after_ms = min(2 * model.retry_after_ms, _LONGEST_RETRY_MS)

    def _note(self, name: str, **causes: str) -> None:
        with self._store.write(name) as transaction:
            for which, cause in causes.items():
                setattr(transaction.standing, which, cause)


def _is_due(model: _Model, now_ms: int) -> bool:
    return model.retry_at_ms is not None and now_ms >= model.retry_at_ms


def _feeds(model: _Model) -> list[Feed]:
    return [*model.config.feeds, *(tracker.feed for tracker in model.trackers)]


def _now(preparation: Preparation) -> Future[bool | None]:
    step: Future[bool | None] = Future()
    try:
        step.set_result(next(preparation, None))
    except Exception as error:
        step.set_exception(error)
    return step


def _cause(error: Exception) -> str:
    """An error that is not one of ours may quote an event, so only its kind is shown."""
    if not isinstance(error, DriftgaugeError):
        return f"an unexpected {type(error).__name__}. The log has its traceback; please report it."
    return str(error) if len(str(error)) <= _LONGEST_CAUSE else f"{str(error)[:_LONGEST_CAUSE]}…"


def _series(plan: Plan) -> int:
    groups = sum(len(attribute.named) for attribute in plan.attributes)
    return _SERIES_A_FIELD * len(plan.fields) + _SERIES_A_GROUP * groups

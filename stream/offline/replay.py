"""The pipeline over files or a DataFrame, in any order, touching no store."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count

from stream.alerts.findings import Findings
from stream.clock import wall_clock_ms
from stream.config.model import ModelConfig
from stream.config.parts import Column, Shape
from stream.errors import ConfigError, about_model
from stream.events.batch import RawBatch
from stream.offline.run import OfflineRun
from stream.pipeline.intake import Intake
from stream.pipeline.training import Trained
from stream.plan.period import Period
from stream.sources.files import name_of, read_events
from stream.sources.files.formats import Progress, Rows, no_progress, part_of
from stream.sources.reference import SharedReading, fit_period, fit_rows, reference_file, values_in
from stream.sources.segments import with_segments


def replay(
    sources: Sequence[Rows],
    models: Mapping[str, ModelConfig],
    reference: Rows | None = None,
    labels: Sequence[Rows] = (),
    progress: Progress = no_progress,
) -> dict[str, Findings]:
    """Judges each model and segment on the sources. A given `reference` replaces the models' own."""
    if labels and not any(model.labels_come_later for model in models.values()):
        raise ConfigError(
            "--labels: no model expects labels that come later. Add labels: {wait: 30d} to one."
        )
    models = with_segments(models, values_in(reference))
    # A model's segments, and any models that read the same columns, share their passes over the files.
    alike: dict[tuple[frozenset[Column], Shape], dict[str, ModelConfig]] = {}
    for name, model in models.items():
        with about_model(name):
            check_replayable(model)
        columns = frozenset(column for column in model.columns if column.role != "where")
        alike.setdefault((columns, model.shape), {})[name] = model
    found: dict[str, Findings] = {}
    for done, group in enumerate(alike.values()):
        found |= _replay_together(sources, group, reference, labels, part_of(progress, done, len(alike)))
    return numbered({name: found[name] for name in models})


def numbered(found: dict[str, Findings]) -> dict[str, Findings]:
    """Numbers the incidents from 1 across all models, in place."""
    numbers = count(1)
    for model in found.values():
        renumbered = {incident.id: next(numbers) for incident in model.incidents}
        for incident in model.incidents:
            incident.id, incident.change_id = renumbered[incident.id], renumbered[incident.change_id]
    return found


def check_replayable(model: ModelConfig) -> None:
    """Raises ConfigError if rows from a file cannot be put in the model's windows."""
    if not model.time_column and model.window_size.unit != "rows":
        raise ConfigError(
            'fields.timestamp: a file has no record times. Name the time column, or set window: "200 rows".'
        )


def _replay_together(
    sources: Sequence[Rows],
    models: Mapping[str, ModelConfig],
    reference: Rows | None,
    labels: Sequence[Rows],
    progress: Progress,
) -> dict[str, Findings]:
    def for_each[T](step: Callable[[str], T]) -> dict[str, T]:
        results = {}
        for name in models:
            with about_model(name):
                results[name] = step(name)
        return results

    def fit(name: str) -> Trained:
        if (given := rows[name]) is None:
            return fit_period(models[name], periods.pop(name), wall_clock_ms())
        return fit_rows(models[name], given, wall_clock_ms(), shared=shared)

    rows = for_each(lambda name: reference_file(models[name]) if reference is None else reference)
    with about_model(next(iter(models))):
        periods = read_periods(sources, {name: models[name] for name in models if rows[name] is None})
    shared = SharedReading()
    trained = for_each(fit)
    shared.forget()
    runs = {name: OfflineRun(trained[name], wall_clock_ms(), models[name].segment_values) for name in models}
    with about_model(next(iter(models))):
        for raw in _batches(sources, models.values(), progress):
            for run in runs.values():
                run.read(raw)
    return for_each(lambda name: runs[name].judged(", ".join(map(name_of, sources)), labels))


def read_periods(sources: Sequence[Rows], models: Mapping[str, ModelConfig]) -> dict[str, Period]:
    """References that are periods take a pass of their own, since files need not be sorted."""
    periods = {name: Period(model, model.reference) for name, model in models.items() if model.reference}
    intakes = {name: Intake(models[name]) for name in periods}
    for raw in _batches(sources, models.values(), no_progress) if periods else ():
        for name, period in periods.items():
            period.add(intakes[name].admit(raw, wall_clock_ms()).events)
    return periods


def _batches(
    sources: Sequence[Rows], models: Iterable[ModelConfig], progress: Progress
) -> Iterator[RawBatch]:
    """The models must be of one shape."""
    columns = list(dict.fromkeys(column for model in models for column in model.columns))
    return read_events(sources, columns, next(iter(models)).shape, progress=progress)

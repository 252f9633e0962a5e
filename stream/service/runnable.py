"""What `replay` allows and the service does not."""

from collections.abc import Iterator

from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.config.values import WindowSize
from stream.errors import ConfigError, about_model


def check_runnable(config: Config) -> None:
    """Raises ConfigError for the first thing that keeps a model from being served."""
    for name, model in config.models.items():
        with about_model(name):
            for obstacle in obstacles(model):
                raise obstacle


def obstacles(model: ModelConfig) -> Iterator[ConfigError]:
    """What `replay` allows and the service does not."""
    if not model.topics or (model.labels and model.labels_come_later and not model.labels.topic):
        yield ConfigError(f"{'labels.' if model.topics else ''}topic: this key is required to run. Add it.")
    if model.window_size.unit == "rows":
        yield ConfigError("window: row windows are for files. Use a time, as in 1h.")
    if model.reference and model.reference.first and WindowSize.parse(model.reference.first).unit == "rows":
        yield ConfigError("reference.first: rows are for files. Use a time, as in 2d.")

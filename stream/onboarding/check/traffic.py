"""Whether the window, the grace and the false-alert budget suit the traffic."""

from collections.abc import Iterator

import numpy as np

from detectors.arrays import Ints
from stream.config.model import ModelConfig
from stream.config.values import MEAN_MONTH_MS
from stream.onboarding.check.remarks import Remark, ok, warning
from stream.onboarding.inference import timing
from stream.wording import number, percent


def budget(model: ModelConfig) -> Remark:
    """Restates the false-alert budget by the month, or in rows."""
    per_1000 = model.alerts.false_alerts_per_1000_windows
    start = f"alerts: a budget of {per_1000:g} in 1,000 windows of {model.window} is at most"
    if model.window_size.unit == "rows":
        return ok(f"{start} one false alert in {number(1000 / per_1000 * model.window_size.count)} rows.")
    monthly = per_1000 / 1000 * MEAN_MONTH_MS / model.window_size.mean_ms
    rarely = f", or one in {number(1 / monthly, 2)} months" if monthly < 0.5 else ""
    segments = ", and as many for each segment" if model.segments else ""
    return ok(f"{start} {number(monthly, 2)} false alerts a month{rarely}{segments}.")


def window_size(model: ModelConfig, times_ms: Ints) -> Iterator[Remark]:
    """Says how many events a window holds, and warns if PSI would be mostly noise."""
    if model.window_size.unit == "rows":
        events, better = float(model.window_size.count), f"{timing.ENOUGH_EVENTS} rows or more"
    else:
        events = timing.typical_events(times_ms, model.window, model.timezone)
        better = timing.window_for(times_ms)
    text = f"window: {model.window} holds about {number(events, 2)} events"
    # Well under what `init` aims for, so that the noise of a sample does not set the two at odds.
    if events < timing.ENOUGH_EVENTS / 2:
        advice = "" if better == model.window else f" Try {better}."
        yield warning(f"{text}, so PSI is mostly noise and only large shifts show.{advice}")
    else:
        yield ok(f"{text}.")


def grace(model: ModelConfig, times_ms: Ints, partitions: Ints) -> Iterator[Remark]:
    """Warns if over 1% of the events come further out of order than the grace allows."""
    behind_ms = timing.disorder_ms(times_ms, partitions)
    if (share := float(np.mean(behind_ms > model.grace_ms))) > 0.01:
        yield warning(
            f"grace: {percent(share)} of the events come over {model.grace} out of order, and may miss "
            f"their window's verdict. Try {timing.grace_for(behind_ms)}."
        )

"""Between datetimes and the milliseconds since the epoch in which all times are kept."""

from datetime import UTC, datetime, timedelta

END_OF_TIME_MS = 2**62
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def moment(time_ms: int) -> datetime:
    """The UTC datetime of a time in milliseconds since the epoch."""
    return _EPOCH + int(time_ms) * MILLISECOND


def epoch_ms(when: datetime) -> int:
    """An aware datetime as milliseconds since the epoch, rounded down."""
    return (when - _EPOCH) // MILLISECOND

"""Single decimals that are written as their digits and a scale. Infinity means invalid."""

import binascii
import math

_MAX_SCALE = 300


def decimal_of(digits: bytes, scale: int) -> float:
    """A decimal of any length, from its digits in big-endian two's complement."""
    if abs(scale) > _MAX_SCALE:
        return math.inf
    try:
        return float(int.from_bytes(digits, signed=True) / 10**scale)
    except OverflowError:
        return math.inf


def from_base64(text: str, scale: int) -> float | None:
    """Kafka Connect's spelling; None if the text is not base64.

    >>> from_base64("Aeh6", 2), from_base64("1250.5", 2)
    (1250.5, None)
    """
    try:
        return decimal_of(binascii.a2b_base64(text, strict_mode=True), scale)
    except ValueError:
        return None


def from_object(value: object) -> float | None:
    """Debezium's VariableScaleDecimal, as parsed from JSON; None for anything else.

    >>> from_object({"scale": 2, "value": "Aeh6"}), from_object({"scale": "kg", "value": "12"})
    (1250.5, None)
    """
    match value:
        case {"scale": int(scale), "value": str(text), **others} if not others:
            return from_base64(text, scale)
    return None

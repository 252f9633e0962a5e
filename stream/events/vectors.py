"""Vectors and texts, each as a list of 32-bit floats for every event. A text's words are gone after this."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.values import to_text
from stream.events.casts import NAN_SPELLINGS, NO_VALUE, to_numbers
from stream.events.identity import hash_text
from stream.events.nested import grouped, is_list, lengths, owners, regrouped, starts
from stream.events.sql import compute, flags

VECTORS = pa.list_(pa.float32())
WORD_SLOTS = 2**16
TEXT_FIGURES = 3
"""A text's list starts with its length, and its shares of digits and symbols, and of bytes beyond ASCII."""
_READ_CHARACTERS = 2000
# numpy prints an array with spaces for commas, and so pandas saves a column of them that way.
_FROM_TEXT = r"""
    CASE WHEN v IS NOT NULL THEN coalesce(
        TRY_CAST(
            CASE WHEN contains(v, ',') THEN v ELSE regexp_replace(v, '([\d.])\s+([-\d])', '\1,\2', 'g') END
            AS FLOAT[]
        ),
        ['inf'::FLOAT]
    ) END"""
_IS_SYMBOL = np.array(
    [code < 128 and not chr(code).isalpha() and not chr(code).isspace() for code in range(256)]
)


def to_vectors(raw: pa.Array) -> pa.Array:
    """From lists, or from text such as `[0.1, 0.2]`. What is neither becomes a list of one infinity.

    >>> to_vectors(pa.array(["[1, 2]", "[1. -2.5]", "a", "", None])).to_pylist()
    [[1.0, 2.0], [1.0, -2.5], [inf], None, None]
    """
    if isinstance(raw.type, pa.BaseExtensionType):
        raw = raw.storage
    if not is_list(raw):
        raw = compute(_FROM_TEXT, _without_blanks(to_text(raw)))
    items = raw.flatten()
    items = items if pa.types.is_floating(items.type) else pa.array(to_numbers(items))
    return regrouped(items.cast(pa.float32(), safe=False), raw)


def to_words(raw: pa.Array) -> pa.Array:
    """For each text, `TEXT_FIGURES` and then its distinct words' slots, sorted. Several words share a slot.

    >>> first, second, third = to_words(pa.array(["No, no!", "no", " "])).to_pylist()
    >>> first[0], first[3:] == second[3:], third
    (7.0, True, None)
    """
    if raw.type == VECTORS:
        return raw
    whole = _without_blanks(to_text(raw))
    text = pc.utf8_lower(pc.utf8_slice_codeunits(whole, 0, _READ_CHARACTERS)).fill_null("")
    sizes = pc.binary_length(text).to_numpy()
    bounds = np.append(0, np.cumsum(sizes))
    octets = np.frombuffer(text.buffers()[2] or b"", np.uint8)[: bounds[-1]]
    is_symbol = _IS_SYMBOL.take(octets)
    shares = [
        np.diff(np.cumulative_sum(own, dtype=np.int32, include_initial=True)[bounds]) / np.maximum(sizes, 1)
        for own in (is_symbol, octets > 127)
    ]
    spaced = pa.py_buffer(np.where(is_symbol, np.uint8(ord(" ")), octets))
    words = pc.ascii_split_whitespace(
        pa.StringArray.from_buffers(len(text), pa.py_buffer(bounds.astype(np.int32)), spaced)
    )
    hashes = hash_text(words.flatten())
    found = np.unique(
        (owners(lengths(words)) * WORD_SLOTS + (hashes % WORD_SLOTS).astype(np.int64))[hashes > 0]
    )
    row, slots = np.divmod(found, WORD_SLOTS)
    counts = np.bincount(row, minlength=len(text))
    figures = np.column_stack([pc.utf8_length(whole).fill_null(0).to_numpy(), *shares])
    items = np.insert(slots.astype(np.float32), np.repeat(starts(counts), TEXT_FIGURES), figures.ravel())
    return grouped(pa.array(items), counts + TEXT_FIGURES, flags(whole.is_null()))


def _without_blanks(text: pa.Array) -> pa.Array:
    return pc.if_else(
        pc.is_in(pc.utf8_trim_whitespace(text), pa.array([*NAN_SPELLINGS, *NO_VALUE])), None, text
    )

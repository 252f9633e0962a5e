"""Leaving some of a test's cases to `make test-long`."""

import pytest


def quick_first(count, cases):
    """The cases, of which only the first few are in `make test`."""
    return [
        pytest.param(*(case if isinstance(case, tuple) else [case]), marks=[pytest.mark.long] * (at >= count))
        for at, case in enumerate(cases)
    ]

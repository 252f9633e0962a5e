"""A replay of each public table, as its owner might configure it."""

from tests.support.frames import replay
from tests.support.tables import FIELDS, features_of

SETTINGS = {
    "german_credit": (None, {"window": "200 rows", "favourable": 1, "groups": {"age": {"cuts": [30]}}}),
    "bank_marketing": (
        "2008-09-01",
        {"window": "1mo", "favourable": 1, "groups": {"age": {"cuts": [30, 60]}}},
    ),
    "bike_sharing": ("2012-01-01", {"window": "1d", "task": "regression"}),
    "nyc_flights": ("2013-05-01", {"window": "1d", "task": "multiclass"}),
}


def report_of(name, frame, **more):
    reference_end, settings = SETTINGS[name]
    reference = frame[frame["timestamp"] < reference_end] if reference_end else frame[:200]
    fields = {role: column for role, column in FIELDS.items() if column in frame}
    return replay(frame, reference, features_of(frame), fields, **settings | more)

"""How the public tables are monitored, and figures known from them."""

GERMAN_PSI = {"age": 0.0956456, "credit_amount": 0.1189531, "duration": 0.0449957}
FIELDS = {
    "id": "event_id",
    "timestamp": "timestamp",
    "score": "score",
    "decision": "decision",
    "label": "label",
}


def features_of(frame):
    names = [name for name in frame if name not in FIELDS.values() and not name.startswith("score_")]
    return {name: "numeric" if frame[name].dtype.kind in "if" else "categorical" for name in names}


def bank_reference(bank):
    return bank[bank["timestamp"] < "2008-09-01"]

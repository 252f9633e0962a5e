"""`driftgauge run`, which dies on the spot after one step of a write that carries records."""

import os
import sys

from stream.cli import main
from stream.engine import join, tracker
from stream.store.ledger import Ledger

STEPS = {
    "after the check": (Ledger, "partitions"),
    "after adding to windows": (tracker, "_add"),
    "after moving the offsets": (Ledger, "save_partitions"),
    "after judging": (tracker, "judge_due_windows"),
    "before the commit": (Ledger, "save"),
    "after the commit, before telling Kafka": (tracker.Tracker, "advance"),
    "after matching labels": (join.Join, "_match"),
    "after judging labels": (join.Join, "_ripen"),
}
CRASHED = 77


def crash_after(step):
    (owner, name), take, has_records = STEPS[step], tracker.Tracker._take, []
    original = getattr(owner, name)

    def then_crash(*arguments):
        result = original(*arguments)
        if has_records:
            os._exit(CRASHED)
        return result

    tracker.Tracker._take = lambda *arguments: has_records.append(True) or take(*arguments)
    setattr(owner, name, then_crash)


if __name__ == "__main__":
    crash_after(sys.argv.pop())
    main()

"""`driftgauge run`, which dies on the spot after one step of a write, once that step has done some work."""

import os
import sys

from stream.cli import main
from stream.pipeline import joining, judging
from stream.service import reader, tracker
from stream.store.transaction import SqlTransaction

# The owner and name of each step, and whether a call did the work, from its arguments and its result.
STEPS = {
    "after the check": (SqlTransaction, "partitions", None),
    "after adding to windows": (tracker, "add_summaries", lambda given, _: given[1]),
    "after moving the offsets": (SqlTransaction, "save_partitions", None),
    "after judging": (judging, "_judge_decisions", lambda given, _: given[2]),
    "before the commit": (SqlTransaction, "save", None),
    "after the commit, before telling Kafka": (tracker.Tracker, "advance", None),
    "after matching labels": (joining, "_summarise", lambda *_: True),
    "after judging labels": (joining, "judge_labels", lambda _, judged: judged),
}
CRASHED = 77


def crash_after(step, patch=setattr, crash=lambda: os._exit(CRASHED)):
    """A step with no test of its own counts once a batch of records has been taken."""
    (owner, name, did_work), take, has_records = STEPS[step], reader.TopicReader.take, []
    original = getattr(owner, name)

    def then_crash(*arguments):
        result = original(*arguments)
        if did_work(arguments, result) if did_work else has_records:
            crash()
        return result

    patch(reader.TopicReader, "take", lambda *arguments: has_records.append(True) or take(*arguments))
    patch(owner, name, then_crash)


if __name__ == "__main__":
    crash_after(sys.argv.pop())
    main()

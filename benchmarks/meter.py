"""Measures a contestant from inside its process, with the standard library alone."""

import gc
import json
import resource
import sys
import time
from pathlib import Path


class Meter:
    """CPU time of all threads, from the first event to the last: nobody is charged for starting up."""

    def __init__(self) -> None:
        self.job = json.loads(Path(sys.argv[1]).read_text())
        self._started, self._left_out_s = None, 0
        gc.set_threshold(20_000)  # as driftgauge does, so that it gains nothing over the others by it

    def leave_out(self, work) -> None:
        """Takes off the time of a step that the timed run will repeat. Its first run may import."""
        work()
        started = time.process_time()
        work()
        self._left_out_s += time.process_time() - started

    def start(self) -> None:
        self._started = self._started or time.process_time()

    def finish(self, events: int) -> None:
        cpu_s = time.process_time() - self._started - self._left_out_s
        assert events == self.job["events"], f"counted {events} of {self.job['events']} events"
        print(json.dumps({"rate": events / cpu_s, "peak_mb": _peak_mb()}), flush=True)


def _peak_mb() -> float:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # On Linux, getrusage would include the parent's size at the fork.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 2**10

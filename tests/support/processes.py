"""Real processes on loopback."""

import secrets
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).parents[2]
DRIFTGAUGE = [sys.executable, "-m", "stream.cli"]


def free_port():
    """Below the range that the system hands out, where any new connection could take it first."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", 20_000 + secrets.randbelow(12_000)))
            return probe.getsockname()[1]


def wait_for(condition, timeout_s=60, what=None, every_s=0.1):
    """The condition's first true value. A server that is not there yet counts as false."""
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        try:
            if found := condition():
                return found
        except OSError:
            pass
        time.sleep(every_s)
    raise TimeoutError(f"waited {timeout_s} s for {what or condition}")


def driftgauge(*arguments, cwd, expect=0, **options):
    command = [*DRIFTGAUGE, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=180, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    return done


@contextmanager
def running(command, cwd, **options):
    process = subprocess.Popen(list(map(str, command)), cwd=cwd, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def get(url, timeout_s=20):
    with urllib.request.urlopen(url, timeout=timeout_s) as reply:
        return reply.read().decode()


def status_of(url, method="GET"):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, method=method), timeout=20) as reply:
            return reply.status
    except urllib.error.HTTPError as error:
        return error.code


class Scrape:
    def __init__(self, text):
        self.text = text
        self.samples = [
            sample for family in text_string_to_metric_families(text) for sample in family.samples
        ]

    def find(self, name, **labels):
        return [
            s for s in self.samples if s.name == f"driftgauge_{name}" and labels.items() <= s.labels.items()
        ]

    def __call__(self, name, **labels):
        """The value of the one series that matches; None if none does."""
        found = self.find(name, **labels)
        assert len(found) <= 1, found
        return found[0].value if found else None

    @property
    def status(self):
        return next((sample.labels["state"] for sample in self.find("status") if sample.value), None)

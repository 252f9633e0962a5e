"""The demo: the lender produces on one thread, the service runs on another, and this one narrates."""

import logging
import os
import sys
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from rich.console import Console

from stream.alerts.changes import Change, changes_of, news_of
from stream.alerts.diagnosis import DIAGNOSES, diagnosis_of
from stream.alerts.findings import Findings
from stream.clock import wall_clock_ms
from stream.config.load import load_config
from stream.config.root import Config
from stream.errors import ConfigError
from stream.plan.tumbling import Window
from stream.service.demo import play, write_reference
from stream.service.serve import served
from stream.sources import lender
from stream.sources.kafka import broker_for
from stream.sources.kafka.interface import Broker
from stream.sources.memory import MemoryBroker
from stream.store.database import Store
from stream.store.views import findings
from stream.windows.life import JUDGED

_MODEL = "credit"
_REFERENCE = "reference.parquet"
_LOOK_EVERY_S = 0.1


class Demo:
    """Plays the simulated lender's story, through Kafka or through a broker in memory."""

    def __init__(self, servers: str | None, listen: str, window: str, seed: int, stop: Event) -> None:
        self._servers, self._listen = servers, listen
        self._window, self._seed, self._stop = window, seed, stop
        self._console = Console(highlight=False, markup=False, soft_wrap=True)
        self._windows: list[Window] = []
        self._told: dict[int, Change] = {}

    def produce(self, folder: Path) -> None:
        """Only sends the events, and writes their reference to the folder."""
        if not self._servers:
            raise ConfigError("--produce-only: this needs --bootstrap-servers.")
        folder.mkdir(parents=True, exist_ok=True)
        config = self._prepare(folder, lender.TOPIC)
        with closing(broker_for(config).producer()) as producer:
            for number, _ in play(producer, config.models[_MODEL], self._seed, self._stop):
                self._open_chapter(number)

    def tell(self, exit_after_story: bool) -> None:
        """Sends the events, monitors them, and prints each window's verdict."""
        logging.getLogger("stream.service.tracker").setLevel(logging.ERROR)  # the story tells of changes
        with TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
            # A topic of its own keeps made-up events out of real ones, and earlier runs out of this one.
            config = self._prepare(Path(folder), f"driftgauge-demo-{wall_clock_ms()}")
            topics = dict.fromkeys(config.models[_MODEL].topics, 1)
            broker = broker_for(config) if self._servers else MemoryBroker(topics, wall_clock_ms)
            jobs = [threads.submit(self._play, broker, config)]
            try:
                while len(self._windows) < 2 and self._servers and not jobs[0].done():
                    self._stop.wait(_LOOK_EVERY_S)  # the first events make the topic
                if jobs[0].done():
                    return jobs[0].result()
                with closing(Store(config.store)) as store, served(config, store, broker) as (server, url):
                    jobs.append(threads.submit(server.run, self._stop))
                    for job in jobs:
                        job.add_done_callback(lambda _: self._stop.set())
                    self._narrate(store, url, exit_after_story)
                    for job in jobs:
                        job.result()
            finally:
                self._stop.set()

    def _prepare(self, folder: Path, topic: str) -> Config:
        write_reference(folder / _REFERENCE, self._seed)
        grace = "2s" if self._servers else "500ms"
        models = {_MODEL: lender.model_config(topic, self._window, grace, str(folder / _REFERENCE))}
        kafka = {"bootstrap.servers": self._servers} if self._servers else {}
        store = f"sqlite:///{folder / 'driftgauge.db'}"
        return load_config({"kafka": kafka, "store": store, "listen": self._listen, "models": models})

    def _play(self, broker: Broker, config: Config) -> None:
        with closing(broker.producer()) as producer:
            for _, window in play(producer, config.models[_MODEL], self._seed, self._stop):
                self._windows.append(window)

    def _narrate(self, store: Store, url: str, exit_after_story: bool) -> None:
        say = self._console.print
        say(f"Watch it on the status page: {url}/", style="bold")
        if not exit_after_story and _has_desktop():
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[f"{url}/"], daemon=True).start()
        say(f"A simulated lender makes {lender.EVENTS_PER_WINDOW:,} decisions every {self._window}.")
        say(f"Metrics: {url}/metrics")
        told, last = 0, sum(chapter.windows for chapter in lender.CHAPTERS)
        while not self._stop.wait(_LOOK_EVERY_S) and told < last:
            with store.read(_MODEL) as transaction:
                newest = transaction.windows.newest(JUDGED)
            while newest and told < min(last, len(self._windows)) and self._windows[told] <= newest.window:
                self._open_chapter(told)
                self._tell_window(told + 1, findings(store, _MODEL, to_ms=self._windows[told].end_ms))
                told += 1
        if exit_after_story:
            self._stop.set()
        elif told == last:
            say(f"\nThe story is over, and the lender carries on. Serving {url} until Ctrl-C.", style="bold")
        self._stop.wait()

    def _tell_window(self, number: int, found: Findings) -> None:
        say, start, end_ms = self._console.print, f"  window {number:2} ", self._windows[number - 1].end_ms
        # As it stood at the end of this window, though the service may have judged more since.
        by_then = [own for own in found.incidents if own.raised_ms <= end_ms]
        changes = changes_of(
            own if (own.cleared_ms or end_ms) <= end_ms else replace(own, cleared_ms=None) for own in by_then
        )
        told = [(news, own) for own in reversed(changes) for news in news_of(self._told.get(own.id), own)]
        self._told = {change.id: change for change in changes}
        for news, change in told:
            if news == "cleared":
                say(f"{start} clear   #{change.id}", style="green")
            else:
                word = "CHANGE " if news == "raised" else "update "
                say(
                    f"{start} {word} #{change.id} {change.severity}, {change.cause}: {change.what}",
                    style="red",
                )
        if not told:
            still_open = sum(change.cleared_ms is None for change in changes)
            say(f"{start} {f'{still_open} open' if still_open else 'ok'}", style="dim")
        if found.by_plan and number in accumulate(chapter.windows for chapter in lender.CHAPTERS):
            diagnosis = diagnosis_of(found)
            say(f"  Diagnosis: {DIAGNOSES[diagnosis.state][0]}. {diagnosis.next_step}", style="bold")

    def _open_chapter(self, number: int) -> None:
        chapter = lender.chapter_at(number)
        if not number or chapter is not lender.chapter_at(number - 1):
            self._console.print(f"\n{lender.CHAPTERS.index(chapter) + 1}. {chapter.title}", style="bold")
            self._console.print(chapter.story)


def _has_desktop() -> bool:
    """With no display, a text browser would take over the terminal that the story is told in."""
    has_display = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    return sys.stdout.isatty() and bool(has_display)

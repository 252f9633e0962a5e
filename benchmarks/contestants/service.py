"""driftgauge's own service, as `run --once` runs it: validation, store and detectors included."""

from threading import Event

from benchmarks.meter import Meter
from stream.cli import tune_process

tune_process()

from stream.config.load import load_config  # noqa: E402
from stream.events.messages import pack  # noqa: E402
from stream.events.sql import compute  # noqa: E402
from stream.service.service import Service  # noqa: E402
from stream.sources.kafka import broker_for  # noqa: E402
from stream.store.database import Store  # noqa: E402
from stream.store.views import snapshots  # noqa: E402

meter = Meter()
config = load_config(meter.job["config"])
store = Store(config.store)
service = Service(config, store, broker_for(config))
compute("v", pack([]))  # starts DuckDB before the clock, as the floor does
meter.start()
service.run_once(Event(), lambda _: None)
tallies = [snapshot.tally for snapshot in snapshots(store, config.models).values()]
meter.finish(min(each.events + each.labels + each.refused.total() + each.skipped.total() for each in tallies))
service.close()

"""The decoder alone, on messages that are already in memory."""

from benchmarks.contestants.clients import confluent_batches
from benchmarks.meter import Meter
from stream.config.load import load_config
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import pack

batches, meter = list(map(pack, confluent_batches(Meter()))), Meter()
(model,) = load_config(meter.job["config"]).models.values()
decoder = JsonDecoder(model.columns)
decoder.decode(batches[0])
meter.start()
meter.finish(sum(len(decoder.decode(batch).records) for batch in batches))

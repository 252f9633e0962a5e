"""The floor: confluent-kafka and the decoder, with nothing after them."""

import pyarrow as pa

from benchmarks.contestants.clients import confluent_batches
from benchmarks.meter import Meter
from stream.config.load import load_config
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import pack

meter = Meter()
(model,) = load_config(meter.job["config"]).models.values()
decoder, parts, events = JsonDecoder(model.columns), [], 0
decoder.decode(pack([]))  # starts DuckDB before the clock
for values in confluent_batches(meter):
    parts.append(pack(values))
    if len(parts) == 30 or len(parts) * parts[0].nbytes > 16 * 2**20:
        events += len(decoder.decode(pa.concat_arrays(parts)).records)
        parts = []
meter.finish(events + (len(decoder.decode(pa.concat_arrays(parts)).records) if parts else 0))

"""kafka-python's own rate: it reads the messages and does nothing with them."""

from benchmarks.contestants.clients import kafka_python_batches
from benchmarks.meter import Meter

meter = Meter()
meter.finish(sum(map(len, kafka_python_batches(meter))))

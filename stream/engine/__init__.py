"""The loops that drive the rest. Only here are Kafka, the store and the clock joined."""

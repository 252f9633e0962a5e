"""The Kafka loop, and the models that it serves."""

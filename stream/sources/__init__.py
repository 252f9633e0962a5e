"""Where events come from: Kafka, files, and the simulated lender."""

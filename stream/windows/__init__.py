"""Plans, window summaries that add up, and the progress of event time."""

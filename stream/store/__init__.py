"""The SQL store: plans, window summaries, verdicts, incidents and offsets."""

"""`init` and `check`, and what they infer from a sample of events."""

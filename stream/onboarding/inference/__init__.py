"""From a sample of events to a draft of their config. `init` and `compare` share it."""

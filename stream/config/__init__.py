"""The pydantic models of driftgauge.yaml."""

"""Grafana dashboards: one module declares each, and render.py lists them."""

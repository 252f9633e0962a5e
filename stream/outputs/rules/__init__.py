"""Prometheus alert rules, each declared once with its runbook and the cases that test it."""

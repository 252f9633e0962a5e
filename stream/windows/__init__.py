"""Summaries of windows, the watermark, and a window's life."""

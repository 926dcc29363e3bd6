"""Runs streams on shared workers: sessions, scheduling and load. It knows nothing of HTTP or cameras."""

"""Trains the default model on simulated clips."""

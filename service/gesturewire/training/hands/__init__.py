"""Trains the default model on simulated clips, and teaches it a user's own gestures."""

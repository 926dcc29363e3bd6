"""Measuring accuracy and cost on real footage."""

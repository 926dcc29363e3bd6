"""Drawn footage of a hand, for trying the product without a camera and for tests. It says nothing of accuracy."""

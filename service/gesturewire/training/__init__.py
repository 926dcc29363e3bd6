"""Training of the `hands` head."""

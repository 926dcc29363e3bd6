"""The last stage: from a model's scores to events."""

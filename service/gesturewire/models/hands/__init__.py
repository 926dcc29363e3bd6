"""The default architecture: a learned temporal head over hand landmarks and motion maps."""

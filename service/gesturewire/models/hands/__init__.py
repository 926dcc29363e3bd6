"""The default architecture: a hand tracker and a motion map under a learned temporal head."""

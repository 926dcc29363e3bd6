"""Readers for the public data sets, as they are downloaded. Each returns None for a folder of another layout."""

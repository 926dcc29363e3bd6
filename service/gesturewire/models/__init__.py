"""The model architectures, each a per-frame encoder and a temporal head, and the folders that store models."""

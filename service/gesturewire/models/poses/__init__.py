"""The pose network, which names the shape of one hand in one frame."""

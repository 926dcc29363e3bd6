"""Self-hosted gesture recognition."""

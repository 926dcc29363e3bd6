"""Runs cameras unattended: sources in, and events out to standard output, MQTT and webhooks."""

"""Measuring what a stream costs: real servers, real sockets, real clips."""

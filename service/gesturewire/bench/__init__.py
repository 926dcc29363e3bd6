"""The benchmark, which measures what a stream costs with real servers, sockets and clips."""

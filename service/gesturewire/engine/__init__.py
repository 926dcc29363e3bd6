"""The one path from frames to events, with no I/O. The server, evaluation, training and the tests all use it."""

"""From frames to events, with no I/O: the one path that serving, evaluation and tests share."""

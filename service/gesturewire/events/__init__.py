"""From scores to events: one follower of hands, the detectors that propose gestures, one arbiter, and the pointer."""

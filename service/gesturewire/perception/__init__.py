"""The first stage: from a frame to the people, hands and motion in it."""

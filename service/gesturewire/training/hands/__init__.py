"""Training the default model on simulation, and teaching it gestures of a user's own."""

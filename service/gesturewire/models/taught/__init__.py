"""Gestures that users teach: templates of landmarks, which are matched with no training and no network."""

"""Makes a taught gesture from a few recordings, and checks that it works. Nothing is trained."""

"""Models: a per-frame encoder and a temporal head, their folders, and the runtimes that execute them."""

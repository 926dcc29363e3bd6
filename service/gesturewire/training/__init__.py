"""Training for every architecture: the shared loop, the `hands` recipes with their simulator, and the papers'."""

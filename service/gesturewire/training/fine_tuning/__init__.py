"""Fine-tunes a `hands` model on real video, while it rehearses simulated clips so as not to forget."""

"""From a source to a saved lock: reads, resolves, checks and renders."""

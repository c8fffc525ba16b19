"""Which distribution provides a module, and which of its releases has a name."""

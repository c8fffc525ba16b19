"""Pure functions from a lock to text, one module a format."""

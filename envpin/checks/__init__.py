"""File lists in, findings out: the same code for a lock and an installed environment."""

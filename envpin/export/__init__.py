"""Writes a lock in another tool's format, with what only the index or the disk can tell."""

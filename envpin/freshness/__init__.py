"""Tells whether a lock is still current with its source, untouched and installable."""

"""Finds, by experiment, the smallest change to a lock that makes a test pass."""

"""Reads the output of a failed test or build, and says what changes may mend it."""

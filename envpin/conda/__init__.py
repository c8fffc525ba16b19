"""Solves and installs conda packages, with no conda."""

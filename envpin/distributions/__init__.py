"""Reads what a distribution declares, without running any of its code."""

"""Frozen values that every other part shares. Imports nothing else of envpin."""

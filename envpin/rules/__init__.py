"""Curated knowledge that metadata lacks."""

from envpin.rules.loading import load_rules

__all__ = ["load_rules"]

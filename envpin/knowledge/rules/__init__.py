"""Curated knowledge that metadata lacks."""

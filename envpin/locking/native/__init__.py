"""The native layer: what a lock takes from conda-forge, because wheels do not bring it."""

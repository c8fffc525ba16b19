"""envpin.lock: its format, and the folder that holds it."""

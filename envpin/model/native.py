"""What a lock takes from conda-forge."""

CHANNEL = "conda-forge"

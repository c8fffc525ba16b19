"""Pure functions from a lock to text, one module a format."""

from envpin.emit.folder import output_findings, render

__all__ = ["output_findings", "render"]

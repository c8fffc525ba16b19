"""envpin makes old Python stacks run again. The public functions are in `envpin.api`."""

__version__ = "0.1.0"

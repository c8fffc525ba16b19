"""Reads what a saved model says of the packages that made it. No model is ever loaded."""

"""Changes the versions in a dependency file, and nothing else in its text."""

"""One reader for each kind of source, all giving a Spec."""

"""Files that are copied beside a lock, and run where there is no envpin."""

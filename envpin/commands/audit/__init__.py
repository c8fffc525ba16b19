"""`audit`: which known vulnerabilities a lock's releases have."""

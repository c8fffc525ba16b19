"""Known vulnerabilities, from an index's JSON API or a folder of OSV records."""

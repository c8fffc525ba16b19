"""The HTTP client, with its certificates and credentials."""

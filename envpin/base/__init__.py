"""Plumbing that every layer shares: paths, URLs, text, the cache, threads and limits."""

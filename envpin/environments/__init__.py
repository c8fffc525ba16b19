"""Interpreters, installing, building and smoke tests. All running of package code is here."""

"""Readers of what a project shows besides its declaration. Each gives claims."""

"""Reads a whole project: its best declaration, its imports, and what its other files hint."""

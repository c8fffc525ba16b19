"""Chooses releases: candidates, eras, two solvers, a validator and explanations."""

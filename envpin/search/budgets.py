"""The one table of how far a search goes. Unless it says otherwise, a number counts trials."""

from __future__ import annotations

# For one pass on one fault.
REMEDIES = 4  # of what the error itself calls for
SUSPECTS = 4  # other releases of the packages that took part
BUILDS = 8  # no date changes a build's tools, so these are its only chance
FIRST_GUESSES = 3  # `revive`'s, before it looks at the source's pins
DEEP_GUESSES = 5  # more of them, where the fault lies deep in packages or in a build
LAST_GUESSES = 2  # and after the pins
PINS = 2  # guesses among the source's own pins
UNLIMITED = 1_000_000  # a bisection ends by itself

# For a new error that is no nearer the end of the test.
DETOUR_AFTER_REMEDY = 8
DETOUR_AFTER_GUESS = 2

CONFIRMATIONS = 2  # runs with a change and without it, where chance could cause the failure

PROPOSALS = 24  # locks that one pass may plan for one fault
PYTHONS = 3  # other Pythons to plan for one fault

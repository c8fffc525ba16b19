"""Looks up what a lock does not hold, such as addresses, and hands it to an emitter."""

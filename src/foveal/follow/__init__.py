"""Locking on to one target and steering after it."""

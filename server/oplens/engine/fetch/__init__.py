"""Storing a part of a released wheel in the cache, when the user asks."""

"""Finds the statements and names of Python that is never run, and may be half-typed."""

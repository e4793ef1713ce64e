"""Operator samples and specs that are written in Python. They are read, never run."""

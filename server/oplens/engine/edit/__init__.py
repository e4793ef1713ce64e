"""Fixes, renames, stubs and formatting."""

"""Completion, hover, navigation and the outline."""

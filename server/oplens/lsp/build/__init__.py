"""Builds that a save or a command starts, and what the client hears of them."""

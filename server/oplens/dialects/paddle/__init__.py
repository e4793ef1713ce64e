"""Paddle's forward and backward files."""

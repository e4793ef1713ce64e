"""Paddle's forward and backward operator files."""

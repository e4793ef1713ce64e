"""Rules, a module for each topic."""

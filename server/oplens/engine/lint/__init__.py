"""Rules, their runner, and their findings."""

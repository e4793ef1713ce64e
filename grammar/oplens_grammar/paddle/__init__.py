"""The strings inside Paddle's operator YAML, and one entry of it."""

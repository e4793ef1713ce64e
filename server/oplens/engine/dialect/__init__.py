"""What a dialect is, and the host that asks the dialects about files."""

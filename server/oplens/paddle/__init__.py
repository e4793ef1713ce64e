"""What Paddle's dialects share: the operator model, and the files that belong together."""

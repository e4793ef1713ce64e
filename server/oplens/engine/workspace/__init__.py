"""Files, settings, git, and the values that are derived from them."""

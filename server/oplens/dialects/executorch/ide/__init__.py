"""Editor features."""

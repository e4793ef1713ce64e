"""YAML with positions, read as PyYAML reads it (YAML 1.1), one list entry at a time."""

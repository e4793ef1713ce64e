"""What changed between two versions of native_functions.yaml, and what that breaks."""

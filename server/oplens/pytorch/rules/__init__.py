"""The rules for native_functions.yaml, one topic a module."""

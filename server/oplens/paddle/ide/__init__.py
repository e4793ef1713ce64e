"""The symbols that operator files and op_compat.yaml both mention, and their pages."""

"""op_compat.yaml, which ties operators to the names and attributes of the old static graph."""

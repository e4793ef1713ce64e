"""The files that list the ATen operators of an out-of-tree backend."""

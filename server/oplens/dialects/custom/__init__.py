"""Operators that C++ and Python register at run time, through `TORCH_LIBRARY` and its like."""

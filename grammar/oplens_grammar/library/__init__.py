"""Operators that C++ and Python register at run time."""

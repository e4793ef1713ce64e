"""The operators that a project registers in C++ and Python."""

"""The index of the C++ around a file."""

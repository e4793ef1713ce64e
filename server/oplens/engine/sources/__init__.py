"""The indexes of the C++ and Python around a file."""

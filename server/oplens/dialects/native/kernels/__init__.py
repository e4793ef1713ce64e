"""Finds the kernels that no C++ defines."""

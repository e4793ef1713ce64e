"""Operators that the git base lacks, and the tests of PyTorch that they would fail."""

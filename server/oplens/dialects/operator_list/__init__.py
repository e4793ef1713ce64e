"""Vendors' own lists of operators, which their own generators read."""

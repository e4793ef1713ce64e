"""Renaming an operator, overload, argument or tag in every file that names it."""

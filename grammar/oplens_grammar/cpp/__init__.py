"""Finds what C++ sources define, without a compiler or a compile database."""

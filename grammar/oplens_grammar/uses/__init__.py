"""Finds where Python and C++ name an ATen operator."""

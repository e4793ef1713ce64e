"""Python and C++ that names ATen operators."""

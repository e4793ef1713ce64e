"""The C functions through which AOTInductor calls operators, and their checked-in headers."""

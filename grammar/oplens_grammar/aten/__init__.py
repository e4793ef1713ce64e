"""The entries of native_functions.yaml, and the operator signatures in them."""

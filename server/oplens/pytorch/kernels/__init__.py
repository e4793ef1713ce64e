"""The C++ kernels that native_functions.yaml names, and where the sources define them."""

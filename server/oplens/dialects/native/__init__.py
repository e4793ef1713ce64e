"""PyTorch's native_functions.yaml."""

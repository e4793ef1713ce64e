"""PyTorch: native_functions.yaml and tags.yaml."""

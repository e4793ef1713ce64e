"""PyTorch's tags.yaml."""

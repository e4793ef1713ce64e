"""The pages about PyTorch's operators, for every dialect that names them."""

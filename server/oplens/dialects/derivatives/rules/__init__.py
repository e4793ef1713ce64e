"""What `load_derivatives` and the autograd generator demand."""

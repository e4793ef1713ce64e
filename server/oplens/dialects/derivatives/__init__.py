"""derivatives.yaml, which gives ATen's operators their gradients."""

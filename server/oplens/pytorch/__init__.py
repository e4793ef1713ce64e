"""What PyTorch's dialects share: profiles, the operator model, and resolving a name."""

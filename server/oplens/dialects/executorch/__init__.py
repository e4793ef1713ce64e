"""ExecuTorch's kernel files and edge.yaml."""

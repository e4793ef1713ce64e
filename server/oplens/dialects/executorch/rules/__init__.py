"""What ExecuTorch's generator refuses in a kernel file, and what it drops."""

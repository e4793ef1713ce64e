"""ExecuTorch's edge.yaml: the dtypes that each operator of the Edge dialect accepts."""

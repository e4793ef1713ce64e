"""The places outside the YAML that name an ATen operator."""

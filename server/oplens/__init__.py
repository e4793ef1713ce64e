"""Language server and linter for operator YAML. Its Python modules are private."""

__version__ = "0.1.0"

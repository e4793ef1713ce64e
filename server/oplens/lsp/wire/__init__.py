"""Messages, and our values in the protocol's terms."""

"""Text to spans to typed entries. Private to oplens."""

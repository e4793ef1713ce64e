"""What the generators make of an operator. Private to oplens."""

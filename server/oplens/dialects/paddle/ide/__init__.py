"""What an editor can ask about a forward or backward file."""

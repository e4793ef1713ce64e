"""What an editor and the commands can ask about custom operators."""

"""What each torchgen knows and demands: built in, or read from its source."""

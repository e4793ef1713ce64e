"""What an editor shows and offers in derivatives.yaml."""

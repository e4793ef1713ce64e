"""What the server knows of the client's documents and folders."""

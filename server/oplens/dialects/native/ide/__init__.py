"""What the editor can ask about native_functions.yaml and tags.yaml."""

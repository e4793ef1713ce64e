"""The edits that rules and refactorings make to entries."""

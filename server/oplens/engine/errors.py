class UserError(Exception):
    """oplens cannot run as asked. The message is one line, for the user."""

class UserError(Exception):
    """oplens cannot run as asked. The message is one line, for the user."""


class GitError(UserError):
    """Git could not say what a base holds. The message has its reason and the remedy."""


class NotInGitError(GitError):
    """There is no repository, or it has no commit yet."""

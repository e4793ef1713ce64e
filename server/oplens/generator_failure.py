"""The rule that the dialects of every framework report when their generator fails."""

from oplens.engine.lint.diagnostics import Rule, Severity

GENERATOR_FAILURE = Rule(
    "NF901",
    "generator-failure",
    Severity.ERROR,
    """The framework's generator failed on this entry during a build.

    Only a build reports this, never `oplens check`. It covers what the other rules cannot know,
    such as a check that your checkout has added to its generator. The message is the generator's
    own, with the place in its source that raised it; the build's log has the traceback.

    The entry is the one that the generator was working on. Where that is not known, oplens runs
    it on fewer and fewer entries until one is left.
    """,
)

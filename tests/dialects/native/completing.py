"""Asks for completion at a `$0`, and accepts items."""

from tests.checking import workspace_with


def offered(fixture, version="2.13"):
    """The text without its marker, and the items."""
    before, _, after = fixture.partition("$0")
    workspace, path = workspace_with(before + after, version)
    return before + after, list(workspace.features(path).completions(len(before)))


def labels(fixture, version="2.13"):
    return [item.label for item in offered(fixture, version)[1]]


def applied(text, item):
    return text[: item.span.start] + item.text + text[item.span.end :]


def accept(fixture, label, version="2.13"):
    text, items = offered(fixture, version)
    return applied(text, {item.label: item for item in items}[label])

"""The output formats of `check`: one module each, with `render(outcome)`."""

from __future__ import annotations

from importlib import import_module

from oplens.cli.outcome import Outcome

FORMATS = ("text", "json", "sarif", "github", "lintrunner")


def render(name: str, outcome: Outcome) -> str:
    rendered: str = import_module(f"{__name__}.{name}").render(outcome)
    return rendered

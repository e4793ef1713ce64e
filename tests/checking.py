"""Runs the product's analysis on text, for tests that need no front."""

import re
import textwrap
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.lint.diagnostics import Severity
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer

SHARED = Path(__file__).resolve().parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public files in ../shared")

NOWHERE = Path("/no-such-folder").absolute()
_MARKER = re.compile(r"^#( *)(\^+) (\w+)$")


def workspace_with(text, version="2.13", name="native_functions.yaml"):
    workspace = Host(DIALECTS, Settings(torch_version=version))
    workspace.files.open[NOWHERE / name] = Buffer(text)
    return workspace, NOWHERE / name


def diagnostics(text, version="2.13", name="native_functions.yaml"):
    workspace, path = workspace_with(text, version, name)
    return workspace.check(path).diagnostics


def errors(text, version="2.13"):
    return [each for each in diagnostics(text, version) if each.rule.severity is Severity.ERROR]


def check_files(files, version="2.13", dialect=None):
    """The diagnostics of each of several files that lie in one folder, by its name."""
    workspace = Host(DIALECTS, Settings(torch_version=version, dialect=dialect))
    workspace.files.open.update((NOWHERE / name, Buffer(text)) for name, text in files.items())
    return {name: workspace.check(NOWHERE / name).diagnostics for name in files}


def errors_in_pair(native, derivatives, version="2.13"):
    found = check_files({"native_functions.yaml": native, "derivatives.yaml": derivatives}, version)
    return [
        each for part in found.values() for each in part if each.rule.severity is Severity.ERROR
    ]


def split_files(text, default_name):
    """`#- NAME` starts a file."""
    first, *rest = re.split(r"^#- (\S+)\n", text, flags=re.MULTILINE)
    files = dict(zip(rest[::2], rest[1::2], strict=True))
    return files | ({default_name: first} if first.strip() else {})


def check_findings(fixture, version="2.13", name="native_functions.yaml"):
    """A line `#   ^^^ CODE` marks a finding on the line above. Any other finding fails."""
    lines, expected = [], []
    for line in textwrap.dedent(fixture).lstrip("\n").splitlines():
        if marker := _MARKER.match(line):
            expected.append((len(lines) - 1, marker.start(2), marker.end(2), marker[3]))
        else:
            lines.append(line)
    buffer = Buffer("\n".join(lines) + "\n")
    found = diagnostics(buffer.text, version, name)
    actual = [
        (*buffer.position(each.span.start), buffer.position(each.span.end).column, each.rule.code)
        for each in found
    ]
    assert actual == sorted(expected), [each.message for each in found]
    return found

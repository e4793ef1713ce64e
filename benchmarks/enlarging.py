"""More entries like a native_functions.yaml's own, under other operator names."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.lint.diagnostics import Severity
from oplens.engine.workspace.settings import Settings
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Buffer

_ENTRY_START = re.compile(r"^(?=- func:)", re.MULTILINE)
_NAMES = re.compile(r"^(- func:|  structured_delegate:|  autogen:)([^(#\n]*)", re.MULTILINE)
_NAME_START = re.compile(r"(?<= )(_*)(?=[A-Za-z])")


def renamed_families(path: Path, release: str) -> Iterator[str]:
    """Endless: the entries of one family at a time, never twice with the same names."""
    families = _valid_when_renamed(path, release)
    for copy in count(1):
        yield from (_renamed(family, copy) for family in families)


def take(families: Iterator[str], lines: int) -> str:
    """Whole families, of at least that many lines."""
    taken = []
    while lines > 0:
        taken.append(next(families))
        lines -= taken[-1].count("\n")
    return "".join(taken)


def _valid_when_renamed(path: Path, release: str) -> list[str]:
    """torchgen excuses some operators from its rules by name, so those cannot be copied."""
    by_key: dict[str, str] = {}
    for entry in _ENTRY_START.split(path.read_text("utf-8") + "\n")[1:]:
        key = family_of(parse_name(entry.removeprefix("- func:").partition("(")[0].strip()))
        by_key[key] = by_key.get(key, "") + entry
    workspace = Host(DIALECTS, Settings(torch_version=release))

    def is_valid(family: str) -> bool:
        workspace.files.open[path] = Buffer(_renamed(family, 0))
        found = workspace.analysis(path).diagnostics()
        return all(each.rule.severity is not Severity.ERROR for each in found)

    return list(filter(is_valid, by_key.values()))


def _renamed(text: str, copy: int) -> str:
    return _NAMES.sub(lambda line: line[1] + _NAME_START.sub(rf"\1v{copy}x", line[2]), text)

"""Rules and what they report, in whole-file offsets."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from oplens_grammar.text import Span


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Rule:
    """A kind of fault.

    `doc` is a summary line, paragraphs of Markdown, then an indented `Bad:` and `Good:` example.
    In an example, a line `#- NAME` starts a file of that name.
    """

    code: str
    name: str
    severity: Severity
    doc: str

    @property
    def summary(self) -> str:
        return self._sections()[0].partition("\n")[0]

    @property
    def explanation(self) -> str:
        return self._sections()[0].partition("\n")[2].strip()

    @property
    def has_examples(self) -> bool:
        """False for a fault that no file alone can show."""
        return len(self._sections()) > 1

    @property
    def bad(self) -> str:
        return self._sections()[1]

    @property
    def good(self) -> str:
        return self._sections()[2]

    def _sections(self) -> list[str]:
        parts = re.split(r"^(?:Bad|Good):\n", inspect.cleandoc(self.doc), flags=re.MULTILINE)
        return [textwrap.dedent(part).strip("\n") + "\n" for part in parts]


class Edit(NamedTuple):
    span: Span
    text: str
    path: Path | None = None
    """None for the file that the diagnostic is in."""


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    """Their texts have `\\n` for line ends, whatever the file has."""
    safe: bool
    automatic: bool = True
    """False for a fix that an editor offers, but that is never applied in bulk."""


class Related(NamedTuple):
    span: Span
    message: str
    path: Path | None = None
    """None for the file that the diagnostic is in."""


class Diagnostic(NamedTuple):
    rule: Rule
    span: Span
    message: str
    related: tuple[Related, ...] = ()
    fixes: Sequence[Fix] = ()

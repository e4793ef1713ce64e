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
    In an example, a line `#- NAME` starts a file of that name. Below a line of the bad example, a
    line of carets marks each span that the rule reports.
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
    def marked_bad(self) -> str:
        return self._sections()[1]

    @property
    def bad(self) -> str:
        return re.sub(r"^ *\^+\n", "", self.marked_bad, flags=re.MULTILINE)

    @property
    def good(self) -> str:
        return self._sections()[2]

    def _sections(self) -> list[str]:
        parts = re.split(r"^(?:Bad|Good):\n", inspect.cleandoc(self.doc), flags=re.MULTILINE)
        return [textwrap.dedent(part).strip("\n") + "\n" for part in parts]


class Location(NamedTuple):
    path: Path
    span: Span


class Marked(Location):
    """A related place in a source file, where an editor shows the finding too."""


class Expected(NamedTuple):
    """What an index says that a place holds. The file may have changed since."""

    location: Location
    text: str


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
    expects: tuple[Expected, ...] = ()
    """The fix is applied only while all of these hold."""


class Related(NamedTuple):
    span: Span
    message: str
    path: Path | None = None
    """None for the file that the diagnostic is in."""
    is_marked: bool = False


class Diagnostic(NamedTuple):
    rule: Rule
    span: Span
    message: str
    related: tuple[Related, ...] = ()
    fixes: Sequence[Fix] = ()

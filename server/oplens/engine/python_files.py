"""What sets a dialect of Python files apart from those of YAML."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path

from oplens.engine.dialect import Analysis, Dialect
from oplens_grammar.text import Span

PYTHON_SUFFIX = ".py"


class PythonAnalysis(Analysis):
    @abstractmethod
    def string_at(self, offset: int) -> Span | None:
        """The string literal that holds the character. A `#` starts no comment there."""


class PythonDialect(Dialect):
    marks: tuple[bytes, ...]
    """Each of its files has one of these near the top, which spares a walk all other Python."""


def suits(dialect: Dialect | None, path: Path) -> bool:
    """Python that quotes YAML, or resembles it, is still not for a dialect of YAML."""
    return isinstance(dialect, PythonDialect) or (bool(dialect) and path.suffix != PYTHON_SUFFIX)

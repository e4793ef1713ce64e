"""Which files may name an operator, and the reader for each."""

from __future__ import annotations

from pathlib import Path

from oplens.dialects.uses.analysis import Reading
from oplens.engine.dialect.code_files import PYTHON_SUFFIX
from oplens.engine.sources.readers import Reader, marked_by
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.uses.readers import CPP_USES, PYTHON_USES
from oplens_grammar.uses.use import Use

_EXPECT_SUFFIX = ".expect"
SUFFIXES = (PYTHON_SUFFIX, _EXPECT_SUFFIX, *CPP_SUFFIXES)

LISTS = (
    marked_by((PYTHON_SUFFIX,), b"inductor_fallback_ops"),
    marked_by((_EXPECT_SUFFIX,), b"aten::"),
)
"""For those of PyTorch's lists in which a name can be wrong."""
CANDIDATES = Reader("oplens_grammar.uses.python:read_candidates", (PYTHON_SUFFIX,), (b"aten",))
READERS = (CANDIDATES, CPP_USES, *LISTS)


def read(path: Path, text: str, workspace: Workspace) -> Reading:
    """A file of no known suffix is taken for Python."""
    # A hover loads every dialect, and must not pay for the lists' patterns.
    from oplens.pytorch.uses import lists

    is_cpp = path.suffix in CPP_SUFFIXES
    uses = [] if is_cpp else lists.uses_in(path, text)
    if path.suffix != _EXPECT_SUFFIX:
        reader = CPP_USES if is_cpp else PYTHON_USES
        uses += map(Use._make, workspace.sources.scans.facts_in(reader, str(path), text) or ())
    return Reading(list({use[:4]: use for use in uses}.values()), is_cpp)

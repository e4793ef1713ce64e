"""The readers of uses. Naming one imports none of its patterns."""

from pathlib import Path

from oplens.engine.sources.readers import Reader
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.engine.workspace.workspace import Workspace
from oplens_grammar.uses.use import Use

EXPECT_SUFFIX = ".expect"
SUFFIXES = (".py", EXPECT_SUFFIX, *CPP_SUFFIXES)
PYTHON_USES = Reader("oplens_grammar.uses.python:read", (".py",), (b"aten",))
CPP_USES = Reader(
    "oplens_grammar.uses.cpp:read",
    CPP_SUFFIXES,
    (b"ATen/ops/", b'"aten::', b"(aten,", b"( aten", b" aten,", b"ATEN_FN", b"ATEN_OP"),
)


def uses_in(path: Path, text: str, workspace: Workspace) -> list[Use]:
    """A file of no known suffix is taken for Python."""
    # A hover loads every dialect, and must not pay for the lists' patterns.
    from oplens.pytorch.uses import lists

    is_cpp = path.suffix in CPP_SUFFIXES
    uses = [] if is_cpp else lists.uses_in(path, text)
    if path.suffix != EXPECT_SUFFIX:
        reader = CPP_USES if is_cpp else PYTHON_USES
        uses += map(Use._make, workspace.sources.scans.facts_in(reader, str(path), text) or ())
    return list({use[:4]: use for use in uses}.values())

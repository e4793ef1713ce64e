"""Which files may name an operator."""

from __future__ import annotations

from oplens.engine.dialect.code_files import PYTHON_SUFFIX
from oplens.engine.sources.readers import Reader, marked_by
from oplens.pytorch.uses.readers import CPP_USES, EXPECT_SUFFIX

LISTS = (
    marked_by((PYTHON_SUFFIX,), b"inductor_fallback_ops"),
    marked_by((EXPECT_SUFFIX,), b"aten::"),
)
"""For those of PyTorch's lists in which a name can be wrong."""
CANDIDATES = Reader("oplens_grammar.uses.python:read_candidates", (PYTHON_SUFFIX,), (b"aten",))
READERS = (CANDIDATES, CPP_USES, *LISTS)

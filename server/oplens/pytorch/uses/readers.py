"""The readers of uses. Naming one imports none of its patterns."""

from oplens.engine.sources.readers import Reader
from oplens.engine.workspace.files import CPP_SUFFIXES

PYTHON_USES = Reader("oplens_grammar.uses.python:read", (".py",), (b"aten",))
CPP_USES = Reader(
    "oplens_grammar.uses.cpp:read",
    CPP_SUFFIXES,
    (b"ATen/ops/", b'"aten::', b"(aten,", b"( aten", b" aten,", b"ATEN_FN", b"ATEN_OP"),
)

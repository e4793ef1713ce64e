"""Where a PyTorch checkout keeps its lists of operators."""

from __future__ import annotations

from pathlib import Path, PurePath

from oplens.engine.sources.readers import Reader
from oplens_grammar.uses import lists
from oplens_grammar.uses.use import Use

READER = Reader("oplens_grammar.uses.lists:read", (".py", ".expect"))
"""For the files that `is_list` accepts, and no others."""

_PATTERNS = (
    "torchgen/aoti/fallback_ops.py",
    "test/expect/HasDecompTest.*.expect",
    "torch/overrides.py",
    "torch/_torch_docs.py",
    "torch/_tensor_docs.py",
    "torch/_tensor.py",
    "torch/functional.py",
    "torch/nn/functional.py",
    "torch/fft/__init__.py",
    "torch/linalg/__init__.py",
    "torch/nested/__init__.py",
    "torch/sparse/__init__.py",
    "torch/special/__init__.py",
    "torch/testing/_internal/common_methods_invocations.py",
    "torch/testing/_internal/opinfo/definitions/*.py",
)


def is_list(path: str | PurePath) -> bool:
    """Whether the path ends as one of the lists does. A list in Python may have other uses too."""
    path = PurePath(path)
    return any(path.match(pattern) for pattern in _PATTERNS)


def files_in(checkout: Path) -> list[Path]:
    """The lists that a checkout has."""
    return [path for pattern in _PATTERNS for path in sorted(checkout.glob(pattern))]


def uses_in(path: str | PurePath, text: str) -> list[Use]:
    """What a file names as one of the lists: nothing, if it is none."""
    return [Use(*use) for use in lists.read(text)] if is_list(path) else []


def is_spelled_out(use: Use, text: str) -> bool:
    """False where a list has another form of the name, as `linalg.glow` for `linalg_glow`."""
    return text.startswith(use.name, use.start)

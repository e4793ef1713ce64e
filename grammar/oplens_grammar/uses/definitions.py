"""Finds the ATen operators that are defined outside native_functions.yaml."""

from __future__ import annotations

import re

_SCHEMA = re.compile(
    r'(?:Operator(?:Generator(?:Args)?)?|TORCH_SELECTIVE_SCHEMA|\.def|\.op|\.schema)\(\s*"'
    r"aten::(\w+)(?:\.(\w+))?\("
)
_MACRO_CALL = re.compile(r"DEFINE_\w{1,80}\(\s*aten::(\w+)\s*,")
_FUNC = re.compile(r"""^\ufeff?- func: *["']?(?:aten::)?(\w+)(?:\.(\w+))?\(""", re.MULTILINE)
_ADDED = re.compile(r"^\+- func: *(\w+)\b(?!:)", re.MULTILINE)


def read_cpp(text: str) -> list[tuple[str, str | None]]:
    """What it defines for the JIT. The overload is None where a macro makes several."""
    found: list[tuple[str, str | None]] = _SCHEMA.findall(text)
    return found + [(name, None) for name in _MACRO_CALL.findall(text)]


def read_custom_ops(text: str) -> list[tuple[str, str]]:
    """ExecuTorch registers the entries of custom_ops.yaml that have no namespace with `aten`."""
    return _FUNC.findall(text)


def read_patch(text: str) -> list[tuple[str, None]]:
    """Those that it adds to native_functions.yaml, with any overload: `autogen` may add more."""
    names = _ADDED.findall(text) if "native_functions.yaml" in text else []
    return [(name, None) for name in names]

"""Reads the lists of operators that PyTorch keeps by hand.

Most name Python functions, not operators. Such a use is guarded, since many functions have no
operator. Its `name` is the operator's even where the list spells it otherwise, as `linalg.glow`
for `linalg_glow`: the written text runs from `start` to `overload_start`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from oplens_grammar.uses.use import Use

FALLBACK = "fallback"
EXPECT = "expect"
OVERRIDE = "override"
DOCSTRING = "docstring"
OPINFO = "opinfo"
"""Each is a kind of use. The last three are also the role of a use that defines one."""

IGNORED_OVERRIDE = "ignored-override"
"""The role of a function that is listed as not overridable."""

_GAP = r"(?:\s|#[^\n]*\n)*"
_FALLBACK_LIST = re.compile(r"^\ufeff?inductor_fallback_ops\b", re.MULTILINE)
_FALLBACK = re.compile(r"""#[^\n]*|["']aten\.(\w+)(?:\.(\w+))?["']""")
_EXPECTED = re.compile(r"^\ufeff?aten::(\w+)(?:\.(\w+))?[ \t\r]*$", re.MULTILINE)
_OVERRIDE_TABLE = re.compile(
    r"^\ufeff?def get_(ignored_functions|testing_overrides)\(.*?(?=^def |\Z)",
    re.MULTILINE | re.DOTALL,
)
_OVERRIDE = re.compile(r"^[ \t]+((?:torch|Tensor)\.[\w.]+)[ \t]*[:,}#\r\n]", re.MULTILINE)
_DOCSTRING = re.compile(rf"""add_docstr(?:\({_GAP}([\w.]+)\s*,|_all\({_GAP}["'](\w+)["'])""")
_OPINFO = re.compile(rf"""(Op|Ufunc|Func)Info\({_GAP}(?:name\s*=\s*)?["']([\w.]+)["']""")
_OPINFO_FIELD = re.compile(
    r"""(aten_name|aten_backward_name|torch_opinfo_name)\s*=\s*["']([\w.]+)["']"""
)
_OPINFO_ALIASES = re.compile(r"aliases\s*=\s*[(\[]([^()\[\]]*)")
_QUOTED = re.compile(r"""["']([\w.]+)["']""")

_PLAIN_OWNERS = frozenset(
    {
        *("", "Tensor", "nn.functional", "functional", "ops.aten", "_VF"),
        *("_C.TensorBase", "_C._TensorBase", "_C._nn"),
        *("_fft", "_linalg", "_nested", "_sparse", "_special"),
    }
)
"""The Python namespaces whose functions have the very names of their operators."""
_PREFIXED_OWNERS = frozenset({"fft", "linalg", "nested", "sparse", "special"})


def read(text: str) -> list[tuple[Any, ...]]:
    """The uses in any of the lists, in the order of the text."""
    uses: list[Use] = []
    if text.lstrip("\ufeff \t\r\n").startswith("aten::"):
        uses += _overloads(_EXPECTED, text, EXPECT)
    elif "inductor_fallback_ops" in text and _FALLBACK_LIST.search(text):
        uses += _overloads(_FALLBACK, text, FALLBACK)
    elif "def get_testing_overrides(" in text:
        uses += _overrides(text)
    elif "add_docstr" in text:
        uses += _docstrings(text)
    elif "Info(" in text:
        uses += _opinfos(text)
    return [tuple(use) for use in sorted(uses, key=lambda use: use.start)]


def _overloads(pattern: re.Pattern[str], text: str, kind: str) -> Iterator[Use]:
    for match in pattern.finditer(text):
        if match[1]:
            overload_start = match.start(2) if match[2] else match.end(1)
            yield Use(match[1], match.start(1), match[2] or "", overload_start, kind)


def _overrides(text: str) -> Iterator[Use]:
    for table in _OVERRIDE_TABLE.finditer(text):
        role = OVERRIDE if table[1] == "testing_overrides" else IGNORED_OVERRIDE
        for match in _OVERRIDE.finditer(text, table.start(), table.end()):
            yield from _function(match, 1, OVERRIDE, role)


def _docstrings(text: str) -> Iterator[Use]:
    for match in _DOCSTRING.finditer(text):
        yield from _function(match, 1 if match[1] else 2, DOCSTRING, DOCSTRING)


def _opinfos(text: str) -> Iterator[Use]:
    for match in _OPINFO.finditer(text):
        is_foreach = text.endswith("Foreach", 0, match.start())
        for use in _function(match, 2, OPINFO, OPINFO):
            yield use._replace(name=f"_foreach_{use.name}") if is_foreach else use
    for match in _OPINFO_FIELD.finditer(text):
        # The other fields only refer to an operator, or to its OpInfo.
        yield from _function(match, 2, OPINFO, OPINFO if match[1] == "aten_name" else "")
    for aliases in _OPINFO_ALIASES.finditer(text):
        for match in _QUOTED.finditer(text, *aliases.span(1)):
            yield from _function(match, 1, OPINFO, OPINFO)


def _function(match: re.Match[str], group: int, kind: str, role: str) -> Iterator[Use]:
    """The operator behind a dotted Python name, if it is in a namespace that has operators."""
    text = match.string
    if "#" in text[text.rfind("\n", 0, match.start(group)) + 1 : match.start(group)]:
        return
    path = match[group].removesuffix(".__get__")
    end = match.start(group) + len(path)
    owner, _, name = path.removeprefix("torch.").rpartition(".")
    if owner in _PREFIXED_OWNERS:
        name = f"{owner}_{name}"
    elif owner not in _PLAIN_OWNERS:
        return
    if name:
        yield Use(name, end - len(name), None, end, kind, is_guarded=True, role=role)

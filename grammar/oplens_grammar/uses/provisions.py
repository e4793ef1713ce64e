"""Finds what PyTorch's Python gives its operators, such as meta functions and docstrings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import itemgetter

from oplens_grammar.uses import lists, python
from oplens_grammar.uses.use import Use

META = "meta"
DECOMPOSITION = "decomposition"
REFERENCE = "reference"
"""A decomposition that is named after its function. The operator may have the module's prefix."""
MENTION = "mention"
"""Named but not called in a file that registers decompositions, so it may be given one."""

_Found = tuple[str, str, str | None, int]

_CALLED = re.compile(r"\s*\(")
_BEFORE = {
    re.compile(r"(?:\bregister_inplace\(\s*|\baten_op=)[\w.]*\Z"): DECOMPOSITION,
    re.compile(r"\b_create_\w+_meta_func\(\s*[\w.]*\Z"): META,
}
_LONGEST_BEFORE = 80
_META_KERNEL = re.compile(r"\.py_impl\([\w.]*DispatchKey\.Meta\)")
_MADE = re.compile(
    r"^(\w+) = _(make_inplace|make_copy_from_view|register_inplace_meta)\(", re.MULTILINE
)
_ELEMENTWISE = re.compile(
    r"^@_make_elementwise_\w+_reference\(((?:.*\n){1,20}?)def (\w+)", re.MULTILINE
)
_NOT_BY_NAME = re.compile(r"aten_op=|should_register_decomposition=False")
_DOCUMENTED = re.compile(
    r"^(?: {4})?def ([a-z]\w*)\((?:[^\n]*\n(?![ \t]*def )){0,40}?"
    r'[^\n]*:\s*(?:#[^\n]*\n\s*)*r?"""',
    re.MULTILINE,
)
_TAKES_A_DOCSTRING = re.compile(r"^(\w+) = (?:boolean_dispatch\(|_\1\b)", re.MULTILINE)


def read(text: str) -> list[_Found]:
    """Each as its role, the operator's name, the overload (None for all) and the line."""
    found = [*_listed(text)]
    if "register_decomposition" in text or "register_meta" in text:
        found += [*_registered(text), *_named_after_functions(text)]
    elif "add_docstr" in text and "def get_testing_overrides(" not in text:
        functions = (*_DOCUMENTED.finditer(text), *_TAKES_A_DOCSTRING.finditer(text))
        found += ((lists.DOCSTRING, each[1], None, each.start(1)) for each in functions)
    numbered, line, passed = [], 1, 0
    for role, name, overload, start in sorted(found, key=itemgetter(3)):
        line += text.count("\n", passed, start)
        passed = start
        numbered.append((role, name, "" if overload == "default" else overload, line))
    return numbered


def _listed(text: str) -> Iterator[_Found]:
    for use in map(Use._make, lists.read(text)):
        if use.role or use.kind == lists.EXPECT:
            yield use.role or use.kind, use.name, use.overload, use.start


def _registered(text: str) -> Iterator[_Found]:
    for use in map(Use._make, python.read(text)):
        if role := use.role or _role_through_helper(use, text):
            yield role, use.name, use.overload, use.start


def _role_through_helper(use: Use, text: str) -> str | None:
    end = use.overload_span.end
    if _CALLED.match(text, end):
        return None
    if _META_KERNEL.match(text, end):
        return META
    start = max(use.start - _LONGEST_BEFORE, 0)
    roles = (role for before, role in _BEFORE.items() if before.search(text, start, use.start))
    return next(roles, MENTION)


def _named_after_functions(text: str) -> Iterator[_Found]:
    for made in _MADE.finditer(text):
        yield META if made[2].endswith("meta") else DECOMPOSITION, made[1], None, made.start()
    for reference in _ELEMENTWISE.finditer(text):
        if not _NOT_BY_NAME.search(reference[1]):
            yield REFERENCE, reference[2], None, reference.start(2)

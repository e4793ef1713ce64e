"""Completion of an operator's name. It reads the text, as half-typed code registers nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from oplens.dialects.custom.analysis import CustomAnalysis
from oplens.dialects.custom.ide.operators import Operator, Operators
from oplens.engine.ide.completion import explained
from oplens.engine.ide.features import Completion
from oplens_grammar.library.registration import DEF
from oplens_grammar.python.outline import code_of
from oplens_grammar.text import Span, match_end

_LOOK_BACK = 400
_ATTRIBUTE = re.compile(r"\btorch\.ops\.(?:(\w+)\.)?(?:(\w+)\.)?(\w*)\Z")
_IN_STRING = re.compile(
    r"\b(?P<callee>impl|_?register_fake|impl_abstract|register_(?:kernel|autograd|autocast|vmap))"
    r"\(\s*(?:[\w.]+,\s*|\w*SELECTIVE_NAME\(\s*|\w+\s*=\s*)?"
    r"""["'](?:(?P<namespace>\w+)::)?(?P<name>[\w.]*:?)\Z"""
)
_WORD = re.compile(r"\w*")
_NAME = re.compile(r"[\w.:]*")


def names(analysis: CustomAnalysis, offset: int, operators: Operators) -> Iterator[Completion]:
    text, start = analysis.buffer.text, max(offset - _LOOK_BACK, 0)
    if typed := _IN_STRING.search(text, start, offset):
        span = Span(typed.start("name"), match_end(_NAME, text, offset))
        around = [each for each in analysis.registrations if each.span.touches(offset)]
        if any(each.kind == DEF or (not each.is_spelled and each.name) for each in around):
            return
        namespace = typed["namespace"] or (around[0].namespace if around else None)
        is_api = text.endswith(("library.", "@"), 0, typed.start()) or typed["callee"] != "impl"
        if namespace or around:
            found = _defined(namespace, operators)
            yield from _items(((each.full_name, each) for each in found), span, operators)
        elif is_api:
            found = (each for each in _defined(None, operators) if each.run_time_namespace)
            labelled = ((f"{each.run_time_namespace}::{each.full_name}", each) for each in found)
            yield from _items(labelled, span, operators)
    typed = None if analysis.is_cpp else _ATTRIBUTE.search(text, start, offset)
    if typed and code_of(text).startswith("torch", typed.start()):
        span = Span(typed.start(3), match_end(_WORD, text, offset))
        yield from _attributes(typed[1], typed[2], span, operators)


def _attributes(
    namespace: str | None, name: str | None, span: Span, operators: Operators
) -> Iterator[Completion]:
    if namespace is None:
        page = explained("A namespace of this project's operators.")
        for label in sorted(operators.namespaces()):
            yield Completion(label, "constant", span, label, page)
    elif name is None:
        found = _defined(namespace, operators)
        yield from _items(((each.name, each) for each in found), span, operators)
    else:
        found = (each for each in _defined(namespace, operators) if each.name == name)
        yield from _items(((each.overload or "default", each) for each in found), span, operators)


def _defined(namespace: str | None, operators: Operators) -> Iterator[Operator]:
    """None is any namespace."""
    for name in sorted(operators.names_in(namespace)) if namespace != "aten" else ():
        yield from (each for each in operators.meant(namespace, name, None) if each.definitions)


def _items(
    labelled: Iterable[tuple[str, Operator]], span: Span, operators: Operators
) -> Iterator[Completion]:
    first: dict[str, Operator] = {}
    for label, operator in labelled:
        first.setdefault(label, operator)
    for label, operator in sorted(first.items()):
        detail = "".join(map(operator.signature, operator.schemas[:1]))
        yield Completion(label, "operator", span, label, partial(operators.page, operator), detail)

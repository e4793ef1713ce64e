"""Completion of the name of an ATen operator, in any file that refers to one."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from functools import partial

from oplens.engine.ide.features import Completion
from oplens.engine.ide.pages import Page
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.ide.operator_page import operator_page
from oplens.pytorch.operators import Operator
from oplens_grammar.text import Span


def operator_completions(
    native: NativeFile,
    span: Span,
    space: str = "",
    *,
    order: Callable[[Operator], tuple[bool | str, ...]] = lambda operator: (operator.name,),
    spelling: Callable[[Operator], str] = lambda operator: operator.name,
    is_wanted: Callable[[Operator], bool] = lambda operator: True,
    taken: Container[str] = (),
    page_of: Callable[[NativeFile, Operator], Page] = operator_page,
) -> Iterator[Completion]:
    """An item for each wanted operator whose spelling is not taken, those from `autogen` too.

    Each replaces `span` with `space` and the spelling. Ties in `order` keep the file's order.
    """
    spelt: dict[str, Operator] = {}
    for family in native.analysis.families.values():
        for operator in (*family.operators, *family.written):
            if operator.name and is_wanted(operator):
                spelt.setdefault(spelling(operator), operator)
    for label, operator in sorted(spelt.items(), key=lambda pair: order(pair[1])):
        if label not in taken:
            page = partial(page_of, native, operator)
            yield Completion(label, "operator", span, space + label, page, operator.schema.text)

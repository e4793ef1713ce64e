"""What the rules for Python files report. Their spans index the whole file."""

from __future__ import annotations

from typing import NamedTuple

from oplens.engine.diagnostics import Edit, Fix, Related
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


class Notice(NamedTuple):
    span: Span
    message: str
    in_signature: Span | None = None
    """The part of the operator's signature that it is about."""
    fixes: tuple[Fix, ...] = ()
    related: tuple[Related, ...] = ()


def change(span: Span, text: str | None, *, safe: bool = False, title: str = "") -> tuple[Fix, ...]:
    return (Fix(title or f"Change to {quoted(text)}", (Edit(span, text),), safe),) if text else ()

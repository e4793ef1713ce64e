"""Rewrites a C++ function's header to fit a signature, keeping names, comments and layout."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from oplens.engine.lint.diagnostics import Edit, Expected, Location, Marked
from oplens.engine.lint.findings import Finding, Place, Repair
from oplens.engine.sources.comparison import Function, Mismatch, first_choice, pairing
from oplens_codegen.signatures import Signature
from oplens_grammar.cpp.headers import Header, Parameter
from oplens_grammar.cpp.lexical import without_comments
from oplens_grammar.text import Span

_LINE_COMMENT = re.compile(r"[ \t]*(?://[^\r\n]*|/\*[^\r\n]*?\*/(?=[ \t]*[\r\n]))")


class _Item(NamedTuple):
    space: str
    """Before it."""
    text: str
    remark: str
    """The comment that ends its line, after the comma."""


def mismatch_finding(place: Place, subject: str, mismatches: Sequence[Mismatch]) -> Finding:
    """Names the first difference, and links to each function. `subject` is as "the kernel `x`"."""
    related = tuple(
        (Marked(each.function.definition.path, each.function.definition.span), each.reason)
        for each in mismatches
    )
    edits = tuple(
        edit
        for each in mismatches
        if not each.is_misplaced
        for edit in rewrite(each.function, each.signature)
    )
    name = mismatches[0].function.definition.path.name
    expects = tuple(text for each in mismatches for text in expected(each.function))
    title = f"Change the C++ in {name} to match"
    repair = Repair(title, (), safe=False, in_other_files=edits, expects=expects)
    message = f"{subject} differs in {name}: {mismatches[0].reason}"
    return Finding(place, message, related, (repair,) if edits else ())


def expected(function: Function) -> list[Expected]:
    """The texts that `rewrite` replaces, for the `expects` of a fix."""
    header, path = function.header, function.definition.path
    parameters = Span(header.list_start, header.list_start + len(header.list_text))
    texts = (header.returns_span, header.written_returns), (parameters, header.list_text)
    return [Expected(Location(path, span), text) for span, text in texts if span]


def rewrite(function: Function, signature: Signature) -> list[Edit]:
    """The edits that give it the signature's parameters and result. None for what a macro makes."""
    header, path = function.header, function.definition.path
    if function.definition.through:
        return []
    edits = []
    is_returned = not signature.returns or function.types.may_be(header.returns, signature.returns)
    if header.returns_span and not is_returned:
        returns = _spelt(signature.returns, header)
        if header.returns_touch_name and not returns.endswith(("&", "*")):
            returns += " "
        edits.append(Edit(header.returns_span, returns, path))
    if header.parameters is not None:
        text = _parameter_list(function, header.parameters, signature)
        if text != header.list_text:
            span = Span(header.list_start, header.list_start + len(header.list_text))
            edits.append(Edit(span, text.replace("\r\n", "\n"), path))
    return edits


def _parameter_list(
    function: Function, written: tuple[Parameter, ...], signature: Signature
) -> str:
    header = function.header
    spaces = [_item(header, each).space for each in written] or [""]
    usual_space = spaces[-1] if len(spaces) > 1 or "\n" in spaces[0] else " "
    partners = pairing(function, signature)
    taken = {written[each].name for each in partners if each is not None}
    items: list[_Item] = []
    for partner, due in zip(partners, signature.parameters, strict=True):
        type_ = _spelt(first_choice(due.type), header)
        if partner is None:
            name = due.name + "_" if due.name in taken else due.name
            item = _Item(usual_space, f"{type_} {name}", "")
        else:
            has = written[partner]
            item = _item(header, has, None if function.takes(has, due.type) else type_)
            item = item if partner else item._replace(space=usual_space)
        items.append(item if items else item._replace(space=spaces[0]))
    # A parameter without a default cannot follow one that has it.
    has_default = [each is not None and written[each].has_default for each in partners]
    for index, item in enumerate(items):
        if has_default[index] and not all(has_default[index:]):
            sign = without_comments(item.text).index("=")
            items[index] = item._replace(text=item.text[:sign].rstrip(" \t"))
    end = header.list_text[:-1]
    return _joined(items, end[len(end.rstrip()) :], spaces)


def _item(header: Header, parameter: Parameter, new_type: str | None = None) -> _Item:
    text, (start, end) = header.list_text, parameter.span
    if start > 1 and (former := _LINE_COMMENT.match(text, start)):
        start = former.end()
    code_end = start + len(without_comments(text[start:end]).rstrip())
    remark = _LINE_COMMENT.match(text, end + 1)
    closing = text[code_end:end].rstrip()
    if "//" in closing:
        end = code_end
    own = text[start:end]
    if new_type:
        rest = text[parameter.type_span.end : end]
        gap = " " if rest[:1].isalnum() or rest[:1] == "_" else ""
        own = text[start : parameter.type_span.start] + new_type + gap + rest
    space = own[: len(own) - len(own.lstrip())]
    return _Item(space, own.strip(), closing if "//" in closing else remark[0] if remark else "")


def _joined(items: list[_Item], closing_space: str, spaces: list[str]) -> str:
    new_line = next((each for each in spaces if "\n" in each), "\n    ")
    text, ends_line = "(", False
    for index, (space, own, remark) in enumerate(items):
        comma = "," if index + 1 < len(items) else ""
        text += (new_line if ends_line and "\n" not in space else space) + own + comma + remark
        ends_line = "//" in remark
    return text + ("\n" if ends_line and "\n" not in closing_space else closing_space) + ")"


def _spelt(type_: str, header: Header) -> str:
    """In the manner of the header: with or without its own namespace, and its place for `&`."""
    type_ = type_.replace("::std::", "std::")
    parts = header.scope.split("::")[1:]
    for count in range(len(parts), 0, -1):
        prefix = "::".join(parts[:count]) + "::"
        if prefix not in header.list_text:
            type_ = re.sub(rf"(?<![\w:]){re.escape(prefix)}", "", type_)
    return type_ if " & " in header.list_text else type_.replace(" &", "&")

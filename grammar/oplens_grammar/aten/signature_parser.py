"""Cuts a signature into its name, arguments and returns, however half-typed it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from oplens_grammar.aten.argument_parser import MALFORMED, SPACING, parse_piece, recover_piece
from oplens_grammar.aten.names import parse_name
from oplens_grammar.aten.schema import TENSOR_OPTIONS, Argument, Kind, Schema
from oplens_grammar.text import Span, meets_any
from oplens_grammar.tokens import Problem, Word, odd_space, quoted, stripped

MAX_SIGNATURE_LENGTH = 20_000

_ARROW = re.compile(r"\)\s*[-=]+\s*>\s*")
_BARE_ARROW = re.compile(r" -> (?![a-z*][|)])")
_PUNCTUATION = re.compile(r"""'[^',]*'|"[^",]*"|[\[\](),]""")
_Pieces = list[Argument | Word]
"""Arguments, and each `*` as a word."""


def parse_signature(text: str) -> Schema:
    # torchgen takes what precedes the last `::` as the namespace, wherever that stands.
    namespace, _, rest = text.rpartition("::")
    start = len(text) - len(rest)
    if namespace.count("::") == 0 and (schema := _exact(text, start)):
        return schema
    return _Recovery(text).schema()


def _exact(text: str, start: int) -> Schema | None:
    """The signature as torchgen cuts it, if every piece is as it demands."""
    opening, closing = text.find("(", start), text.rfind(") -> ")
    if not start < opening < closing or len(text) > MAX_SIGNATURE_LENGTH:
        return None
    returns_start = closing + len(") -> ")
    in_brackets = text.startswith("(", returns_start) and text.endswith(")")
    arguments = _exact_pieces(text[opening + 1 : closing], opening + 1, "argument")
    results = text[returns_start + in_brackets : len(text) - in_brackets]
    returns = _exact_pieces(results, returns_start + in_brackets, "result")
    if arguments is None or returns is None or (len(returns) == 1) == in_brackets:
        return None
    return _assemble(text, start, text[start:opening], arguments, returns, returns_start, [], True)


def _exact_pieces(text: str, start: int, start_rule: str) -> _Pieces | None:
    pieces: _Pieces = []
    for piece in text.split(", ") if text else ():
        if (found := _exact_piece(piece, start, start_rule)) is None:
            return None
        pieces.append(found)
        start += len(piece) + 2
    return pieces


@lru_cache(maxsize=8192)
def _exact_piece(text: str, start: int, start_rule: str) -> Argument | Word | None:
    if text == "*" and start_rule == "argument":
        return Word(text, Span(start, start + 1))
    found = parse_piece(text, start_rule)
    return found and _moved(found, start)


def _moved(argument: Argument, by: int) -> Argument:
    offsets = by, argument.end + by, argument.type_end + by, argument.name_start + by
    return tuple.__new__(Argument, argument[: -len(offsets)] + offsets)


class _Recovery:
    """Reads a signature that torchgen refuses, and always records at least one problem."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.problems: list[Problem] = []
        self.complete = True

    def schema(self) -> Schema:
        text = self.text
        opening = text.find("(")
        head = text[:opening] if opening >= 0 else text.partition(" ")[0]
        start = head.rfind("::") + 2 if "::" in head else 0
        arguments: _Pieces = []
        returns: _Pieces = []
        returns_start = len(text)
        if len(text) > MAX_SIGNATURE_LENGTH:
            self._fail(
                0, len(head), f"longer than the limit of {MAX_SIGNATURE_LENGTH:,} characters"
            )
        elif opening < 0 or re.search(r"\w \w", head):
            head = re.split(r"[\s(]", text)[0]
            start = min(start, len(head))
            self._fail(0, len(head), "expected `name(arguments) -> returns`; is a `(` missing?")
        else:
            closing, returns_start = self._arrow(opening)
            arguments = self._pieces(opening + 1, closing, "argument")
            returns = self._returns(returns_start)
        if head.count("::") > 1:
            self._fail(0, start - 2, "an operator can have only one level of namespace")
        elif (colons := text.find("::", len(head))) >= 0:
            self._fail(colons, colons + 2, "torchgen takes any `::` for the end of a namespace")
        if not self.problems:
            self._fail(0, len(text), "expected `name(arguments) -> returns`")
        meets_fault = meets_any(each.span for each in self.problems if each.kind != SPACING)
        self.problems = [
            each for each in self.problems if each.kind != SPACING or not meets_fault(each.span)
        ]
        if odd := odd_space(text, Span(0, len(text)), SPACING):
            self.problems = [odd]
        name = head[start:].rstrip()
        return _assemble(
            text, start, name, arguments, returns, returns_start, self.problems, self.complete
        )

    def _arrow(self, opening: int) -> tuple[int, int]:
        """Where the arguments end and the returns start."""
        text = self.text
        arrows = list(_ARROW.finditer(text, opening))
        if not arrows:
            closing = self._closing(opening)
            if closing < len(text):
                returns = text[closing + 1 :].strip(" :->")
                mended = f") -> {returns}" if returns else None
                message = "expected ` -> ` and the returns; `()` for none"
                self._fail(closing, len(text), message, mended)
            else:
                self._fail(opening, opening + 1, "this `(` is never closed")
                # In `(a -> *)` the arrow is part of an annotation.
                bare = _BARE_ARROW.search(text, opening)
                closing = bare.start() if bare else closing
            return max(closing, opening + 1), len(text)
        arrow = arrows[-1]
        if arrow.end() == len(text):
            self._fail(arrow.start() + 1, arrow.end(), "nothing follows `->`; write `()` for none")
        elif arrow[0] != ") -> ":
            self._respace(*arrow.span(), ") -> ", "write ` -> ` here, with one space on each side")
        return arrow.start(), arrow.end()

    def _closing(self, opening: int) -> int:
        depth = 0
        for mark in _PUNCTUATION.finditer(self.text, opening):
            depth += (mark[0] == "(") - (mark[0] == ")")
            if depth == 0:
                return mark.start()
        return len(self.text)

    def _returns(self, start: int) -> _Pieces:
        end = len(self.text.rstrip())
        if start >= end:
            return []
        if end < len(self.text):
            message = "the signature ends in white space; after `>` or `|`, add `-` to drop it"
            self._respace(end, len(self.text), "", message)
        in_brackets = self.text.startswith("(", start)
        if in_brackets and self._closing(start) != end - 1:
            self._fail(start, end, "the brackets around the returns do not match")
            return []
        returns = self._pieces(start + in_brackets, end - in_brackets, "result")
        written = self.text[start:end]
        if self.complete and len(returns) == 1 and in_brackets:
            self._respace(start, end, written[1:-1].strip(), "a single return takes no brackets")
        elif self.complete and len(returns) > 1 and not in_brackets:
            self._respace(start, end, f"({written})", "several returns go in brackets")
        return returns

    def _pieces(self, start: int, end: int, start_rule: str) -> _Pieces:
        pieces: _Pieces = []
        previous_end = start
        for word in map(stripped, self._between_commas(start, end)):
            if not word.text:
                continue
            self._gap(previous_end, word.span.start, ", " if previous_end > start else "")
            previous_end = word.span.end
            pieces += self._piece(word, start_rule)
        if self.complete:
            self._gap(previous_end, end, "")
        return pieces

    def _between_commas(self, start: int, end: int) -> Iterator[Word]:
        in_list = False
        for mark in _PUNCTUATION.finditer(self.text, start, end):
            if mark[0] == "[":
                closer = self.text.find("]", mark.end(), end)
                in_list = closer >= 0 and not re.search(
                    r"[\[=]|\w \w", self.text[mark.end() : closer]
                )
            elif mark[0] == "]":
                in_list = False
            elif mark[0] == "," and not in_list:
                yield Word(self.text[start : mark.start()], Span(start, mark.start()))
                start = mark.end()
        yield Word(self.text[start:end], Span(start, end))

    def _piece(self, word: Word, start_rule: str) -> _Pieces:
        start, end = word.span
        if word.text == "*" and start_rule == "argument":
            return [word]
        if re.match(r"\*\s*\w", word.text) and start_rule == "argument":
            rest = stripped(Word(word.text[1:], Span(start + 1, end)))
            self._respace(start, rest.span.start, "*, ", "put `, ` after the `*`")
            return [Word("*", Span(start, start + 1)), *self._piece(rest, start_rule)]
        found = parse_piece(word.text, start_rule)
        if found is None:
            found, problem = recover_piece(word.text, start_rule)
            self.problems.append(problem._replace(span=problem.span.shifted(start)))
            self.complete &= found is not None
        elif found.default and ", " in found.default:
            tight = re.sub(", +", ",", found.default)
            message = f"a default cannot have a space after a comma; write {quoted(tight)}"
            self._respace(*found.default_span.shifted(start), tight, message)
            found = found._replace(default=tight)
        return [_moved(found, start)] if found else []

    def _gap(self, start: int, end: int, expected: str) -> None:
        written = self.text[start:end]
        if written == expected:
            return
        if written.count(",") > expected.count(","):
            message = "remove the extra comma"
        else:
            message = "write `, ` between these" if expected else "remove this space"
        self._respace(start, end, expected, message)

    def _respace(self, start: int, end: int, replacement: str, message: str) -> None:
        self.problems.append(Problem(SPACING, Span(start, end), message, replacement))

    def _fail(self, start: int, end: int, message: str, replacement: str | None = None) -> None:
        self.problems.append(Problem(MALFORMED, Span(start, end), message, replacement))
        self.complete = False


def _assemble(
    text: str,
    name_start: int,
    name_text: str,
    pieces: _Pieces,
    returns: _Pieces,
    returns_start: int,
    problems: list[Problem],
    complete: bool,
) -> Schema:
    positional: list[Argument] = []
    keywords: list[Argument] = []
    outs: list[Argument] = []
    group, self_argument, mutates = positional, None, False
    for piece in pieces:
        if isinstance(piece, Word):
            if group is not positional or (piece is pieces[-1] and complete):
                problems.append(_stray_star(text, piece.span, group is not positional))
            group = keywords if group is positional else group
            continue
        if group is not positional:
            group = outs if piece.is_write else group
        elif piece.name == "self" and self_argument is None:
            self_argument, mutates = piece, False
        elif piece.is_write:
            mutates = True
        group.append(piece)
    name = parse_name(name_text)
    if name.inplace:
        kind = Kind.INPLACE
    elif outs:
        scratch = any((out.name or "").startswith("_scratch_") for out in outs)
        kind = Kind.SCRATCH if scratch else Kind.OUT
    else:
        kind = Kind.MUTABLE if mutates else Kind.FUNCTIONAL
    return Schema(
        text,
        text[: max(0, name_start - 2)] or "aten",
        name,
        name_start,
        text[name_start + len(name_text) :],
        tuple(positional),
        tuple(keywords),
        tuple(outs),
        (*positional, *keywords, *outs),
        tuple([result for result in returns if isinstance(result, Argument)]),
        returns_start,
        self_argument,
        next(tensor_option_runs(keywords), ()) if len(keywords) >= 4 else (),
        kind,
        tuple(problems),
        complete,
    )


def _stray_star(text: str, span: Span, repeated: bool) -> Problem:
    message = "there is already a `*`; remove this one" if repeated else "no argument follows `*`"
    start = span.start - 2 if text.endswith(", ", 0, span.start) else span.start
    return Problem(SPACING, Span(start, span.end), message, "")


def tensor_option_runs(keywords: list[Argument]) -> Iterator[tuple[Argument, ...]]:
    """Each run of `dtype`, `layout`, `device` and `pin_memory`, which C++ takes as one value."""
    expected = list(TENSOR_OPTIONS.items())
    for index, first in enumerate(keywords):
        if first.name == "dtype":
            run = tuple(keywords[index : index + len(expected)])
            if [(each.name, each.type.removesuffix("?")) for each in run] == expected:
                yield run

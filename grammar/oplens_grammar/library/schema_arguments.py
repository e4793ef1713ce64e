"""Reads one argument or return value of a run-time schema, and explains what does not parse."""

from __future__ import annotations

from collections.abc import Iterator

from oplens_grammar.library.schema import ANNOTATION, MALFORMED, NAME, UNKNOWN_TYPE, Argument
from oplens_grammar.library.schema_defaults import default_problem
from oplens_grammar.library.schema_slips import rewritings, schema_spelling
from oplens_grammar.library.schema_tokens import (
    RESERVED,
    Tokens,
    between_commas,
    span_of,
    tokenize,
    with_depths,
)
from oplens_grammar.library.schema_types import MAX_TYPE_TOKENS, parse_type
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word, quoted

_MOST_TOKENS_SEARCHED = 80


def read_argument(
    text: str, tokens: Tokens, *, is_return: bool
) -> tuple[Argument | None, list[Problem]]:
    """`tokens` are those of the schema `text` between two commas; there is at least one."""
    argument, problems = _read(text, tokens, is_return)
    if argument and not (argument.default and problems):
        return argument, problems
    if missing := _missing_comma(text, tokens, is_return):
        return None, [missing]
    return argument, problems if argument else [_fault(text, tokens, is_return)]


def name_problem(name: Word) -> Problem | None:
    if name.text in RESERVED:
        return Problem(NAME, name.span, f"`{name.text}` is a reserved word, so it cannot be a name")
    if not name.text.isascii():
        return Problem(NAME, name.span, "a name takes only ASCII letters, digits and `_`")
    return None


def _cut(tokens: Tokens) -> tuple[Tokens, Word | None, Tokens]:
    """The type, the name, and the rest from the `=` on."""
    equals = next((index for index, each in enumerate(tokens) if each.text == "="), len(tokens))
    if equals > 1 and tokens[equals - 1].text.isidentifier() and tokens[equals - 2].text != ".":
        return tokens[: equals - 1], tokens[equals - 1], tokens[equals:]
    return tokens[:equals], None, tokens[equals:]


def _read(text: str, tokens: Tokens, is_return: bool) -> tuple[Argument | None, list[Problem]]:
    written, name, rest = _cut(tokens)
    type_ = parse_type(tuple([each.text for each in written]))
    if isinstance(type_, int) or len(rest) == 1 or (rest if is_return else not name):
        return None, []
    problems = [_located(each, written) for each in type_.problems]
    if rest and not problems and (problem := default_problem(type_.text, rest[1:])):
        problems.append(problem)
    if name and (problem := name_problem(name)):
        problems.append(problem)
    span = span_of(tokens)
    default_span = span_of(rest[1:]) if rest else span
    argument = Argument(
        type=type_.text,
        base=type_.base,
        annotation=type_.annotation,
        is_write=type_.is_write,
        name=name.text if name else None,
        default=text[default_span.start : default_span.end] if rest else None,
        keyword_only=False,
        span=span,
        type_span=span_of(written),
        base_span=span_of(written[: type_.base_length]),
        name_span=name.span if name else span,
        default_span=default_span,
    )
    return argument, problems


def _located(problem: Problem, type_tokens: Tokens) -> Problem:
    tokens = type_tokens[problem.span.start : problem.span.end]
    problem = problem._replace(span=span_of(tokens))
    if problem.kind == UNKNOWN_TYPE and (ours := schema_spelling("".join(t.text for t in tokens))):
        message = f"{problem.message}; write {quoted(ours)}"
        return problem._replace(message=message, replacement=ours)
    return problem


def _is_sound(text: str, is_return: bool) -> bool:
    """Whether the text is one or more faultless arguments."""
    for piece, _ in between_commas(tokenize(text)):
        if is_return or [each.text for each in piece] != ["*"]:
            argument, problems = _read(text, piece, is_return)
            if problems or not argument:
                return False
    return True


def _missing_comma(text: str, tokens: Tokens, is_return: bool) -> Problem | None:
    if len(tokens) > _MOST_TOKENS_SEARCHED:
        return None
    start, end = span_of(tokens)
    for index, token, depth in with_depths(tokens):
        if index and not depth and (token.text.isidentifier() or token.text == "*"):
            before = tokens[index - 1]
            if _is_sound(
                f"{text[start : before.span.end]},{text[token.span.start : end]}", is_return
            ):
                comma = ", " if before.span.end == token.span.start else ","
                message = f"a comma is missing after {quoted(before.text)}"
                return Problem(MALFORMED, before.span, message, before.text + comma)
    return None


def _fault(text: str, tokens: Tokens, is_return: bool) -> Problem:
    written, name, rest = _cut(tokens)
    if not written:
        return Problem(MALFORMED, tokens[0].span, "expected a type and a name before this `=`")
    span = span_of([*written, name] if name else written)
    for guess, message in rewritings(text[span.start : span.end]):
        if _is_sound(guess, is_return):
            kind = ANNOTATION if "!" in guess else MALFORMED
            problem = Problem(kind, span, f"{message}; write {quoted(guess)}", guess)
            return _narrowed(problem, span_of(written), name)
    stop = parse_type(tuple(each.text for each in written))
    if not isinstance(stop, int):
        if rest and is_return:
            return Problem(MALFORMED, span_of(rest), "a return value cannot have a default", "")
        if name:
            return Problem(MALFORMED, rest[0].span, "no default follows the `=`")
        declaration = quoted(text[span.start : span.end])
        return Problem(MALFORMED, span, f"{declaration} needs both a type and a name")
    if len(written) > MAX_TYPE_TOKENS:
        return Problem(MALFORMED, span, f"longer than the limit of {MAX_TYPE_TOKENS} tokens")
    return _stray_token(text, tokens, stop, is_return)


def _narrowed(problem: Problem, type_span: Span, name: Word | None) -> Problem:
    """To the type, where the name stays as it is."""
    type_, _, last = (problem.replacement or "").rpartition(" ")
    if name is None or name.text != last or not type_:
        return problem
    gap = " " if type_span.end == name.span.start else ""
    return problem._replace(span=type_span, replacement=type_ + gap)


def _stray_token(text: str, tokens: Tokens, index: int, is_return: bool) -> Problem:
    token = tokens[min(index, len(tokens) - 1)]
    start, end = span_of(tokens)
    texts = [each.text for each in tokens[:index]]
    in_annotation = texts[1:2] == ["("] and ")" not in texts and texts[0] == "Tensor"
    kind = ANNOTATION if in_annotation or token.text == "!" else MALFORMED
    for span, new, message in _small_edits(tokens, index):
        if _is_sound(text[start : span.start] + new + text[span.end : end], is_return):
            return Problem(kind, span, message, new)
    if in_annotation:
        return Problem(kind, token.span, "expected an annotation such as `(a)`, `(a!)` or `!`")
    expected = "a type" if is_return else "a type and a name"
    return Problem(kind, token.span, f"expected {expected}; {quoted(token.text)} does not fit here")


def _small_edits(tokens: Tokens, index: int) -> Iterator[tuple[Span, str, str]]:
    for before in reversed(tokens[max(0, index - 2) : index]):
        for bracket in ")][(":
            yield before.span, before.text + bracket, f"a `{bracket}` is missing after this"
    for stray in tokens[index : index + 1]:
        if not any(map(str.isalnum, stray.text)):
            yield stray.span, "", f"{quoted(stray.text)} does not belong here"

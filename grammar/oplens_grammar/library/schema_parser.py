"""Cuts a run-time schema into its name, arguments and returns, however half-typed it is."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

from oplens_grammar.library.schema import MALFORMED, NAME, ORDER, Argument, Schema
from oplens_grammar.library.schema_arguments import name_problem, read_argument
from oplens_grammar.library.schema_tokens import (
    Tokens,
    between_commas,
    span_of,
    tokenize,
    with_depths,
)
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word, odd_space, quoted

MAX_SCHEMA_LENGTH = 20_000
_MOST_PROBLEMS = 20
_FORM = "expected `name(arguments) -> returns`"


@lru_cache(maxsize=8192)
def parse_schema(text: str, is_named: bool = True) -> Schema:
    """Reads a schema, or a bare name such as `lamp::glow.out`. It never raises.

    Without `is_named`, the text may also start at its `(`.
    """
    return _Parser(text).schema(is_named)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text[:MAX_SCHEMA_LENGTH])
        self.texts = [each.text for each in self.tokens]
        self.problems: list[Problem] = []
        self.complete = True

    def schema(self, is_named: bool) -> Schema:
        schema, opening = self._head()
        if len(self.text) > MAX_SCHEMA_LENGTH:
            self._fail(
                schema.name_span, f"longer than the limit of {MAX_SCHEMA_LENGTH:,} characters"
            )
        elif odd := self._odd_space():
            self._fail(*odd[1:])
        elif not schema.name.text and (is_named or self.texts[:1] != ["("]):
            self._fail(self.tokens[0].span if self.tokens else Span(0, 0), _FORM)
        elif opening == len(self.tokens):
            return schema._replace(name_only=True, problems=tuple(self.problems))
        elif self.texts[opening] != "(":
            stray = self.tokens[opening]
            self._fail(stray.span, f"expected `(` after the name, but found {quoted(stray.text)}")
        else:
            schema = self._body(schema, opening)
        return schema._replace(complete=self.complete, problems=tuple(self.problems))

    def _odd_space(self) -> Problem | None:
        if self.text.isascii():
            return None
        lone = (each.span for each in self.tokens if len(each.text) == 1)
        return next(filter(None, (odd_space(self.text, span, MALFORMED) for span in lone)), None)

    def _head(self) -> tuple[Schema, int]:
        """The names, and the index of the token that follows them."""
        namespace = overload = None
        name, at = self._name_after(0), 1
        if name is None:
            return Schema(self.text, None, Word("", Span(0, 0)), None), 0
        if qualified := self._name_after(at, ":", ":"):
            namespace, name, at = name, qualified, at + 3
        if overload := self._name_after(at, "."):
            at += 2
            if overload.text == "default":
                message = "`default` is what Python calls the overload that has no name; remove it"
                span = span_of(self.tokens[at - 2 : at])
                self.problems.append(Problem(NAME, span, message, ""))
            elif overload.text.startswith("__"):
                message = "an overload's name cannot start with `__`"
                self.problems.append(Problem(NAME, overload.span, message))
        return Schema(self.text, namespace, name, overload), at

    def _name_after(self, at: int, *marks: str) -> Word | None:
        end = at + len(marks)
        if end >= len(self.texts) or self.texts[at:end] != [*marks]:
            return None
        if not self.texts[end].isidentifier():
            return None
        if problem := name_problem(self.tokens[end]):
            self.problems.append(problem)
        return self.tokens[end]

    def _body(self, schema: Schema, opening: int) -> Schema:
        closing, returns_start = self._arrow(opening)
        arguments, varargs = self._list(self.tokens[opening + 1 : closing], are_returns=False)
        if self.complete:
            self._check_order(arguments, varargs)
        schema = schema._replace(arguments=arguments, varargs=varargs)
        if results := self.tokens[returns_start:]:
            returns, varreturns = self._list(self._inside_brackets(results), are_returns=True)
            schema = schema._replace(
                returns=returns, varreturns=varreturns, returns_span=span_of(results)
            )
        if self.complete and "\n" in self.text:
            self._check_line_breaks()
        return schema

    def _arrow(self, opening: int) -> tuple[int, int]:
        """The indexes of the token that ends the arguments, and of the first of the returns."""
        tokens, count = self.tokens, len(self.tokens)
        # No `)` stands before the arrow of an annotation, as in `(a -> *)`.
        for closing, pair in enumerate(pairwise(self.texts)):
            if pair == (")", "->"):
                if closing + 2 == count:
                    message = "nothing follows `->`; write `()` for no returns"
                    self._fail(tokens[-1].span, message, "-> ()")
                return closing, closing + 2
        closing = self._closing(tokens[opening:]) + opening
        if closing == count:
            bare = (i for i, each, depth in with_depths(tokens) if each.text == "->" and depth == 1)
            if arrow := next(bare, None):
                last = tokens[arrow - 1]
                self._fail(last.span, "a `)` is missing after this", f"{last.text})")
                return arrow, arrow + 1
            self._fail(tokens[opening].span, "this `(` is never closed")
            return count, count
        start = closing + 1
        while start < count and self.texts[start] in ("-", "=", ">", ":", "->"):
            start += 1
        if start > closing + 1:
            self._fail(span_of(tokens[closing + 1 : start]), "expected `->` here", "->")
        elif start == count:
            message = "expected `->` and the returns after this; `()` for none"
            self._fail(tokens[closing].span, message)
        elif "->" in self.texts[start:]:
            self._fail(tokens[closing].span, "this ends the arguments, but no `->` follows")
            return opening + 1, count
        else:
            self._fail(tokens[closing].span, "`->` is missing after this", ") ->")
        return closing, start

    @staticmethod
    def _closing(tokens: Tokens) -> int:
        """The index of the `)` that matches the first token, or the number of tokens."""
        depth = 0
        for index, token in enumerate(tokens):
            depth += (token.text == "(") - (token.text == ")")
            if depth == 0:
                return index
        return len(tokens)

    def _inside_brackets(self, results: Tokens) -> Tokens:
        span = span_of(results)
        written = self.text[span.start : span.end]
        if results[0].text != "(":
            pieces = [piece for piece, _ in between_commas(results)]
            if not pieces[1:] or not all(pieces):
                return results
            if written.count("(") != written.count(")"):
                self._fail(results[0].span, "a `(` is missing before this", f"({results[0].text}")
                return []
            self._fail(span, "several returns go in brackets", f"({written})")
            return results
        closing = self._closing(results)
        if closing == len(results):
            self._fail(results[0].span, "this `(` is never closed")
            return []
        if rest := results[closing + 1 :]:
            if rest[0].text in ("[", "?"):
                message = "a list or optional of tuples needs brackets of its own"
                self._fail(span, message, f"({written})")
            else:
                self._fail(span_of(rest), "nothing can follow the returns", "")
        return results[1:closing]

    def _list(self, tokens: Tokens, *, are_returns: bool) -> tuple[tuple[Argument, ...], bool]:
        """The arguments or returns, and whether there is a `...`."""
        found: list[Argument] = []
        keyword_only = has_dots = False
        for piece, comma in between_commas(tokens) if tokens else ():
            only = piece[0].text if len(piece) == 1 else None
            if len(self.problems) > _MOST_PROBLEMS:
                self.complete = False
            elif not piece:
                self._fail((comma or tokens[-1]).span, "remove this extra comma", "")
            elif only == "*" and not are_returns:
                keyword_only = True
            elif only == "...":
                has_dots = True
                if comma:
                    self.problems.append(Problem(ORDER, piece[0].span, "`...` must come last"))
            else:
                argument, problems = read_argument(self.text, piece, is_return=are_returns)
                self.problems += problems
                if argument is None:
                    self.complete = False
                else:
                    found.append(argument._replace(keyword_only=True) if keyword_only else argument)
        return tuple(found), has_dots

    def _check_order(self, arguments: tuple[Argument, ...], varargs: bool) -> None:
        optional = next((each for each in arguments if each.default), None)
        if optional is None:
            return
        if varargs:
            message = "a schema with `...` cannot have defaults"
            self.problems.append(Problem(ORDER, optional.default_span, message))
        for argument in arguments[arguments.index(optional) :]:
            # PyTorch lets a list through, for the sake of old saved models.
            if not (argument.default or argument.keyword_only or argument.type.endswith("]")):
                message = (
                    f"{quoted(argument.name or '')} has no default, but follows "
                    f"{quoted(optional.name or '')}, which has; give it one, or put `*` before it"
                )
                self.problems.append(Problem(ORDER, argument.name_span, message))
                return

    def _check_line_breaks(self) -> None:
        for index, token, depth in with_depths(self.tokens):
            if index and not depth and token.text not in (")", "]"):
                gap = Span(self.tokens[index - 1].span.end, token.span.start)
                if "\n" in self.text[gap.start : gap.end].replace("\\\n", ""):
                    message = "a schema can break its line only inside brackets"
                    self.problems.append(Problem(MALFORMED, gap, message, " "))

    def _fail(self, span: Span, message: str, replacement: str | None = None) -> None:
        self.problems.append(Problem(MALFORMED, span, message, replacement))
        self.complete = False

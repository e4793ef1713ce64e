"""Whether a Python function can take each call that the dispatcher makes for a schema.

The dispatcher passes positional arguments by position and the others by name. It leaves out each
keyword argument that equals its default, and the run of such arguments that ends the positional.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from keyword import iskeyword

from oplens_grammar.library.registration import (
    DOUBLE_STAR,
    KEYWORD_ONLY,
    POSITIONAL,
    POSITIONAL_ONLY,
    STAR,
    Function,
    Parameter,
)
from oplens_grammar.library.schema import Argument, Schema
from oplens_grammar.text import Span

_CONSTANT = r"""(?:None|True|False|-?(?:0|[1-9]\d*)(?:\.\d*)?(?:e[-+]?\d+)?|"[^"\\]*"|'[^'\\]*')"""
_NEEDS_NO_IMPORT = re.compile(rf"{_CONSTANT}|\[\s*(?:{_CONSTANT}\s*,\s*)*{_CONSTANT}?\s*\]")
_WORD = re.compile(r"""(["']).*\1|\b[A-Za-z_]\w*""")
_SIZED = re.compile(r"\[(\d{1,2})\]$")

Edit = tuple[Span, str]


def parameters_for(schema: Schema) -> list[Parameter]:
    """Its arguments as Python would declare them."""
    return [
        Parameter(
            each.name or "",
            each.span,
            KEYWORD_ONLY if each.keyword_only else POSITIONAL,
            default=_default(each),
        )
        for each in schema.arguments
    ]


def _default(argument: Argument) -> str:
    """As Python writes it."""

    def in_python(word: re.Match[str]) -> str:
        if word[1] or word[0] in ("None", "True", "False"):
            return word[0]
        return "1" if word[0] == "Mean" else f"torch.{word[0]}"

    value = _WORD.sub(in_python, argument.default or "")
    sized = _SIZED.search(argument.type)
    if sized and value and value != "None" and not value.startswith("["):
        return f"[{', '.join([value] * int(sized[1]))}]"
    return value


def declaration(parameter: Parameter) -> str:
    return f"{parameter.name}={parameter.default}" if parameter.default else parameter.name


class Fit:
    """How one function's parameters meet one operator's arguments."""

    def __init__(self, function: Function, arguments: list[Parameter]) -> None:
        self._parameters = parameters = function.parameters or ()
        self._kinds = {each.kind for each in parameters}
        self.positional = [each for each in arguments if each.kind == POSITIONAL]
        self._keywords = {each.name: each for each in arguments if each.kind == KEYWORD_ONLY}
        self._by_name = {
            each.name: each for each in parameters if each.kind in (POSITIONAL, KEYWORD_ONLY)
        }
        listed = [each for each in parameters if each.kind in (POSITIONAL_ONLY, POSITIONAL)]
        self.slots = list(takewhile(lambda each: not self._is_named(each), listed))
        """The parameters that can be filled by position."""
        self._takes_any = STAR in self._kinds and self.slots == listed
        filled = self.slots[: len(self.positional)]
        self._unfilled = [
            each
            for each in parameters
            if each.kind not in (STAR, DOUBLE_STAR) and each not in filled
            if not self._is_named(each)
        ]

    def _is_named(self, parameter: Parameter) -> bool:
        return parameter.name in self._keywords and parameter.name in self._by_name

    @property
    def is_exact(self) -> bool:
        return not (
            self.lacks_slots or self.unknown_keywords or self.never_given or self.lacking_defaults
        )

    @property
    def lacks_slots(self) -> bool:
        return len(self.slots) < len(self.positional) and not self._takes_any

    @property
    def missing(self) -> list[Parameter]:
        """The positional arguments that have no parameter. Empty if the names do not tell."""
        names, taken = {each.name for each in self.slots}, len(self.slots)
        absent = [each for each in self.positional if each.name not in names]
        if len(absent) == len(self.positional) - taken:
            return absent
        shifted = any(
            slot.name != each.name and slot.name in {other.name for other in self.positional}
            for slot, each in zip(self.slots, self.positional, strict=False)
        )
        is_last_same = not taken or self.slots[-1].name == self.positional[taken - 1].name
        return self.positional[taken:] if is_last_same and not shifted else []

    @property
    def unknown_keywords(self) -> list[Parameter]:
        """The keyword-only arguments that no parameter takes."""
        if DOUBLE_STAR in self._kinds:
            return []
        return [each for name, each in self._keywords.items() if name not in self._by_name]

    @property
    def renamed(self) -> list[tuple[Parameter, Parameter]]:
        """Those of `unknown_keywords` that seem to have a parameter of another name."""
        spare = [each for each in self._unfilled if each.kind != POSITIONAL_ONLY]
        unknown = self.unknown_keywords
        return list(zip(spare, unknown, strict=True)) if len(spare) == len(unknown) else []

    @property
    def never_given(self) -> list[Parameter]:
        """The parameters that need a value and get none."""
        return [each for each in self._unfilled if not each.default]

    @property
    def lacking_defaults(self) -> list[tuple[Parameter, Parameter]]:
        """The parameters that need a value, though the dispatcher may leave it out."""
        droppable = len(list(takewhile(lambda each: each.default, self.positional[::-1])))
        pairs = list(zip(self.slots, self.positional, strict=False))
        pairs = pairs[len(self.positional) - droppable :]
        pairs += (
            (parameter, self._keywords[name])
            for name, parameter in self._by_name.items()
            if name in self._keywords and self._keywords[name].default
        )
        return [pair for pair in pairs if not pair[0].default]

    def edits_for_defaults(self) -> list[Edit]:
        """Empty if a default has no Python form, or the result would not parse."""
        added = {parameter: passed.default for parameter, passed in self.lacking_defaults}
        listed = [each for each in self._parameters if each.kind in (POSITIONAL_ONLY, POSITIONAL)]
        has_default = [bool(each.default) or each in added for each in listed]
        if not all(map(_NEEDS_NO_IMPORT.fullmatch, added.values())) or has_default != sorted(
            has_default
        ):
            return []
        return [
            (Span(each.span.end, each.span.end), (" = " if each.annotation else "=") + default)
            for each, default in added.items()
        ]

    def edits_for_missing(self, text: str) -> list[Edit]:
        """Empty under the same conditions, or if there is no parameter to write beside."""
        missing = self.missing
        if not self.slots or not _can_be_written(missing, self._parameters):
            return []
        slots, has_default = iter(self.slots), []
        before: dict[Parameter | None, list[Parameter]] = {}
        waiting: list[Parameter] = []
        for each in self.positional:
            if each in missing:
                waiting.append(each)
                has_default.append(bool(each.default))
            else:
                slot = next(slots)
                before[slot], waiting = waiting, []
                has_default.append(bool(slot.default))
        later = self._parameters[len(self.slots) :]
        has_default += (bool(each.default) for each in later if each.kind == POSITIONAL)
        if has_default != sorted(has_default):
            return []
        edits = [_before(slot, added, text) for slot, added in before.items() if slot and added]
        return [*edits, *_after(self.slots[-1], list(map(declaration, waiting)), text)]

    def edits_for_keywords(self, text: str) -> list[Edit]:
        unknown = self.unknown_keywords
        if not self._parameters or not _can_be_written(unknown, self._parameters):
            return []
        star = [] if self._kinds & {STAR, KEYWORD_ONLY} else ["*"]
        added = [*star, *map(declaration, unknown)]
        return list(_after(self._parameters[-1], added, text))


def _can_be_written(added: list[Parameter], parameters: Sequence[Parameter]) -> bool:
    taken = {each.name for each in parameters}
    if not added or any(each.name in taken or iskeyword(each.name) for each in added):
        return False
    return all(_NEEDS_NO_IMPORT.fullmatch(each.default) for each in added if each.default)


def _separator(parameter: Parameter, text: str) -> str:
    """A parameter on a line of its own gets its neighbours on lines of their own."""
    start = parameter.span.start
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    return ", " if indent.strip() else f",\n{indent}"


def _before(parameter: Parameter, added: list[Parameter], text: str) -> Edit:
    start, separator = parameter.span.start, _separator(parameter, text)
    return Span(start, start), "".join(declaration(each) + separator for each in added)


def _after(parameter: Parameter, added: list[str], text: str) -> Iterator[Edit]:
    end = parameter.span.end
    if parameter.default:
        equals = text.index("=", end) + 1
        end = text.index(parameter.default, equals) + len(parameter.default)
    # Python's tree does not show brackets around an annotation or a default.
    if added and "(" not in text[parameter.span.end : end - len(parameter.default)]:
        yield Span(end, end), "".join(_separator(parameter, text) + each for each in added)

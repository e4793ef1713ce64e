"""C++ types, read from a parameter, a return type or an alias."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from oplens_grammar.text import Span

_TOKEN = re.compile(r"\[\[.*?\]\]|__attribute__\s*\(\(.*?\)\)|\w+|::|&&|[^\s\\]", re.DOTALL)
_ATTRIBUTE = re.compile(
    r"\[\[.*|__(?!int|half|nv|fp|bf|m\d).*|(?:[A-Z\d]+_)*"
    r"(?:UNUSED|API|EXPORT|(?:FORCE|NO)?INLINE|RESTRICT|NODISCARD|NORETURN|HIDDEN)(?:_[A-Z\d]+)*"
    r"|typename|struct|class|enum|register|static|inline|extern|constexpr",
    re.DOTALL,
)
_SIZE_WORDS = frozenset({"signed", "unsigned", "short", "long", "int", "char", "double"})
_MOST_DEPTH = 16


class CppType(NamedTuple):
    name: str
    """Without its namespaces. Empty if the type could not be read."""
    arguments: tuple[CppType, ...] = ()
    is_const: bool = False
    declarator: str = ""
    """Such as `&`, or `*const`."""
    is_qualified: bool = False
    is_foreign: bool = False
    """Whether it was written outside the file at hand, whose aliases then do not apply."""


UNREAD = CppType("")


class Declarator(NamedTuple):
    """A type and the name that it is given. The span is in the text that was read."""

    type: CppType
    type_span: Span
    name: str


class Alias(NamedTuple):
    parameters: tuple[str, ...]
    """Those of an alias template."""
    target: CppType
    scope: str = ""
    """The namespaces around it, as in `::lamp::native`."""


@lru_cache(maxsize=16384)
def read_declarator(text: str) -> Declarator:
    """Of text without comments, such as `[[maybe_unused]] const lamp::Bulb& bulb`."""
    tokens = [each for each in _TOKEN.finditer(text) if not _ATTRIBUTE.fullmatch(each[0])]
    reader = _Reader([each[0] for each in tokens])
    type_ = reader.type(0)
    end = reader.position
    name = reader.take() if reader.next.isidentifier() else ""
    if not type_.name or reader.next:
        return Declarator(UNREAD, Span(0, len(text)), "")
    return Declarator(type_, Span(tokens[0].start(), tokens[end - 1].end()), name)


def read_type(text: str) -> CppType:
    """Of text that holds a type alone."""
    type_, _, name = read_declarator(text)
    return UNREAD if name else type_


_USING = re.compile(r"(?:\btemplate\s*<([^<>]*)>\s*)?\busing\s+(\w+)\s*=(.*)", re.DOTALL)
_NAMESPACE = re.compile(r"\bnamespace\s+(\w+)\s*=")


def read_alias(statement: str) -> tuple[str, Alias] | None:
    """Of a `using`, a `typedef` or a namespace alias, without its semicolon."""
    if namespace := _NAMESPACE.search(statement):
        return namespace[1], Alias((), UNREAD)
    if using := _USING.search(statement):
        parameters = tuple(re.findall(r"(\w+)\s*(?:=[^,]*)?(?:,|$)", using[1] or ""))
        return using[2], Alias(parameters, read_type(using[3]))
    type_, _, name = read_declarator(statement.partition("typedef")[2])
    return (name, Alias((), type_)) if name else None


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self.position = 0

    @property
    def next(self) -> str:
        return self._tokens[self.position] if self.position < len(self._tokens) else ""

    def take(self) -> str:
        token = self.next
        self.position += 1
        return token

    def skip(self, token: str) -> bool:
        is_there = self.next == token
        self.position += is_there
        return is_there

    def type(self, depth: int) -> CppType:
        is_const = self.skip("const")
        base = self._sized() if self.next in _SIZE_WORDS else self._named(depth)
        is_const |= self.skip("const")
        declarator = ""
        while self.next in ("*", "&", "&&", "const"):
            declarator += self.take()
        return base._replace(is_const=is_const, declarator=declarator)

    def _sized(self) -> CppType:
        """`long` counts as 64 bits, as it does wherever operators are mostly built."""
        words = set()
        while self.next in _SIZE_WORDS:
            words.add(self.take())
        if "double" in words:
            return CppType("long double" if "long" in words else "double")
        if words == {"char"}:
            return CppType("char")
        sizes = {"char": 8, "short": 16, "long": 64}
        bits = next((sizes[each] for each in sizes if each in words), 32)
        return CppType(f"{'u' if 'unsigned' in words else ''}int{bits}_t")

    def _named(self, depth: int) -> CppType:
        is_qualified = self.skip("::")
        while True:
            name, arguments = self.take(), []
            if depth > _MOST_DEPTH or not re.fullmatch(r"\w+", name):
                return UNREAD
            if self.skip("<"):
                while not self.skip(">"):
                    arguments.append(self.type(depth + 1))
                    if not (self.skip(",") or self.next == ">"):
                        return UNREAD
            if not self.skip("::"):
                name = name.rstrip("ulUL") if name[0].isdigit() else name
                return CppType(name, tuple(arguments), is_qualified=is_qualified)
            is_qualified = True

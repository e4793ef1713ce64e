"""Whether two spellings may be the same C++ type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

from oplens.engine.sources.index import CppIndex, Definition
from oplens_grammar.cpp.headers import Header
from oplens_grammar.cpp.scanner import ANONYMOUS
from oplens_grammar.cpp.types import UNREAD, Alias, CppType, read_type

_STANDARD_TYPES = frozenset(
    """void bool char float double int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t
    array complex function initializer_list list map optional pair set shared_ptr span string
    string_view tuple unique_ptr unordered_map vector""".split()  # noqa: SIM905
) | {"long double"}
_STANDARD_ALIASES = {"size_t": "uint64_t", "ssize_t": "int64_t", "ptrdiff_t": "int64_t"}
_MOST_ALIASES_DEEP = 6
_MOST_MEANINGS = 4


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A framework's types, by their last names. The headers that define them may not be at hand."""

    classes: frozenset[str]
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Such as `"IntArrayRef": "ArrayRef<int64_t>"`. `T` is an alias's own template argument."""
    template_classes: frozenset[str] = frozenset()
    """Those of `classes` that keep their meaning as the name of a template parameter."""
    decays: bool = False
    """Whether `const` and `&` make no difference, at any depth."""
    origin: str = "the schema"
    """What gives the types that are due, for messages."""


class Types:
    """The types that one function sees.

    Includes are not followed. The file's own alias wins, then the vocabulary, and otherwise any
    header's may be meant. An alias or a class in a namespace apart from the function's settles
    nothing. A name that nothing explains may be any type.
    """

    def __init__(self, index: CppIndex, vocabulary: Vocabulary) -> None:
        self._index, self._vocabulary = index, vocabulary
        self._scope = "::"
        """With `::` at both ends."""
        self._own: Mapping[str, list[Alias]] = {}
        self._answers: dict[tuple[CppType, str, str], bool] = {}
        """By scope, for types that no one file adds anything to, so that all files share them."""
        self.consulted: set[str] = set()
        """The names whose meaning was sought in other files."""

    def seen_by(self, definition: Definition, header: Header) -> Types:
        types = Types(self._index, self._vocabulary)
        types._scope = f"{_named(header.scope)}::{definition.qualifier}"
        unknown = {*(header.template_parameters or ())} - self._vocabulary.template_classes
        own = self._index.aliases_in(definition.path)
        types._own = {**own, **{name: [Alias((), UNREAD)] for name in unknown}}
        types._answers, types.consulted = self._answers, self.consulted
        return types

    def may_be(self, written: CppType, wanted: str) -> bool:
        """As the type of a parameter or a result, where an outermost `const` does not count."""
        key = written, wanted, self._scope
        is_shared = not (self._own and self._uses_own(written))
        answer = self._answers.get(key) if is_shared else None
        if answer is None:
            answer = any(
                self._may_be(written, _foreign(read_type(each)), is_outermost=True, depth=0)
                for each in wanted.split(" | ")
            )
            if is_shared:
                self._answers[key] = answer
        return answer

    def _uses_own(self, type_: CppType) -> bool:
        return type_.name in self._own or any(map(self._uses_own, type_.arguments))

    def _may_be(self, written: CppType, wanted: CppType, *, is_outermost: bool, depth: int) -> bool:
        if depth > _MOST_ALIASES_DEEP:
            return True
        pairs: Iterable[tuple[CppType, CppType]]
        pairs = product(self._meanings(written), self._meanings(wanted))
        if self._vocabulary.decays:
            pairs = ((_decayed(one), _decayed(other)) for one, other in pairs)
        elif is_outermost:
            pairs = ((_without_const(one), _without_const(other)) for one, other in pairs)
        return any(self._agree(one, other, depth) for one, other in pairs)

    def _agree(self, written: CppType, wanted: CppType, depth: int) -> bool:
        if not written.name or not wanted.name:
            # Whatever the name stands for, a `&` or `*` that is written stays.
            return bool(wanted.declarator or not wanted.name or not written.declarator)
        if (written.name, *written[2:4]) != (wanted.name, *wanted[2:4]):
            return False
        # Other templates have defaults, as a vector has for its allocator.
        if written.name == "tuple" and len(written.arguments) != len(wanted.arguments):
            return False
        return all(
            self._may_be(one, other, is_outermost=False, depth=depth + 1)
            for one, other in zip(written.arguments, wanted.arguments, strict=False)
        )

    def _meanings(self, type_: CppType, inside: tuple[str, ...] = ()) -> Iterator[CppType]:
        """With the outermost name resolved. `inside` are the aliases that led here."""
        name = type_.name
        unknown = UNREAD._replace(declarator=type_.declarator)
        if len(inside) > _MOST_ALIASES_DEEP:
            yield unknown
            return
        own = [] if type_.is_foreign or name in inside else self._own.get(name, [])
        shared = []
        if type_.is_qualified or not any(self._lies_in(_named(each.scope)) for each in own):
            if target := self._vocabulary.aliases.get(name) or _STANDARD_ALIASES.get(name):
                shared = [Alias(("T",), read_type(target))]
            elif name in _STANDARD_TYPES or name in self._vocabulary.classes or name.isdigit():
                yield type_
            else:
                self.consulted.add(name)
                shared = [] if name in inside or not name else self._index.shared_aliases(name)
                if classes := self._index.classes(name):
                    yield type_
                if not any(map(self._belongs_to, (*classes, *(each.scope for each in shared)))):
                    yield unknown
        if len(own) + len(shared) > _MOST_MEANINGS:
            yield unknown
            return
        for alias in (*own, *(each._replace(target=_foreign(each.target)) for each in shared)):
            yield from self._meanings(_applied(alias, type_), (*inside, name))

    def _lies_in(self, scope: str) -> bool:
        return self._scope.startswith(f"{scope}::")

    def _belongs_to(self, scope: str) -> bool:
        """Every function lies in the global namespace, so that alone ties it to no other file."""
        return self._lies_in(scope) if scope else self._scope == "::"


def _named(scope: str) -> str:
    return scope.replace(f"::{ANONYMOUS}", "")


@lru_cache(maxsize=4096)
def _foreign(type_: CppType) -> CppType:
    return type_._replace(arguments=tuple(map(_foreign, type_.arguments)), is_foreign=True)


def _applied(alias: Alias, use: CppType) -> CppType:
    """The alias's target, with the use's template arguments, `const` and declarator."""
    values = dict(zip(alias.parameters, use.arguments, strict=False))
    return _decorated(_substituted(alias.target, values), use)


def _substituted(type_: CppType, values: Mapping[str, CppType]) -> CppType:
    if type_.name in values:
        return _decorated(values[type_.name], type_)
    return type_._replace(arguments=tuple(_substituted(each, values) for each in type_.arguments))


def _decorated(target: CppType, use: CppType) -> CppType:
    if target.declarator.endswith("&"):
        return target
    if target.declarator:
        const = "const" if use.is_const else ""
        return target._replace(declarator=target.declarator + const + use.declarator)
    return target._replace(is_const=target.is_const or use.is_const, declarator=use.declarator)


def _without_const(type_: CppType) -> CppType:
    if type_.declarator:
        return type_._replace(declarator=type_.declarator.removesuffix("const"))
    return type_._replace(is_const=False)


def _decayed(type_: CppType) -> CppType:
    return _without_const(type_._replace(declarator=type_.declarator.rstrip("&")))

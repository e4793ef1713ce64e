"""Seeded edits of a C++ definition: some change the function's type, and the rest are harmless.

    for edit, edited in trials(index, functions, random.Random(1), 300):
        # `edited` is a `CppIndex` in which one definition has had the edit.
        assert bool(findings(edited)) == edit.changes_type

`functions` come from `Comparison.function`. Nothing is written to disk.
"""

import re
from typing import NamedTuple

from oplens.engine.sources.index import CppIndex
from oplens.engine.workspace.files import decode_source
from oplens_grammar.cpp.lexical import without_comments
from oplens_grammar.cpp.scanner import scan

_NUMBERS = ("int64_t", "double", "bool", "int", "float")


class CppEdit(NamedTuple):
    kind: str
    changes_type: bool
    function: object
    text: str
    """The whole file after it."""
    header: str
    """From the return type to the end of the parameters, after it."""

    def __str__(self):
        return (
            f"{self.kind} in {self.function.definition.path.name}: {' '.join(self.header.split())}"
        )


def edits_of(function, random, text=None):
    """One edit of each kind that applies to it."""
    definition, header = function.definition, function.header
    if header.parameters is None:
        return []
    text = text or decode_source(definition.path.read_bytes())
    start = header.returns_span.start if header.returns_span else definition.span.start
    end = header.list_start + len(header.list_text)
    parts = _Parts(function, text[start : header.list_start], random)
    found = []
    for changes_type, kinds in ((True, parts.type_changing()), (False, parts.harmless())):
        for kind, new in kinds:
            found.append(
                CppEdit(kind, changes_type, function, text[:start] + new + text[end:], new)
            )
    if header.returns_span and "::" not in definition.qualifier:
        found.extend(_moved(function, text, start, end))
    return found


def trials(index, functions, random, count, *, without=()):
    """So many edits, each with the index after it. `without` names kinds to leave out."""
    functions = [each for each in functions if each and each.header.parameters is not None]
    for _ in range(count):
        edits = edits_of(random.choice(functions), random)
        edit = random.choice([each for each in edits if each.kind not in without])
        yield edit, index_after(index, edit)


def index_after(index, edit):
    """Much quicker than building one: it has all types, but only the edited name's functions."""
    name, edited = edit.function.definition.name, str(edit.function.definition.path)
    wanted = {str(each.path) for each in index.definitions(name)}
    facts = {
        path: tables if path in wanted else ([], [], *tables[2:])
        for path, tables in index.facts.items()
    }
    after = CppIndex({**facts, edited: scan(edit.text)})
    list(after.build())
    return after


def _moved(function, text, start, end):
    """Into another namespace. It takes a body that ends with a brace at the margin."""
    body = re.match(r"\s*\{[ \t]*\r?\n(?:(?:[ \t/][^\n]*|\r)?\n)*\}", text[end:])
    if body and not text[text.rfind("\n", 0, start) + 1 : start]:
        own, rest = text[start : end + body.end()], text[end + body.end() :]
        for kind, name in (("namespace", "elsewhere "), ("anonymous", "")):
            opened = f"namespace {name}{{\n"
            new = f"{text[:start]}{opened}{own}\n}}{rest}"
            if function.header.template_parameters is None:
                yield CppEdit(kind, True, function, new, opened + text[start:end])


class _Parts:
    """A header, taken apart. Its edits are pairs of a kind and a new header."""

    def __init__(self, function, head, random):
        self.header, self.head, self.random = function.header, head, random
        self.written = self.header.parameters
        plain = without_comments(self.header.list_text)
        self.items = [plain[slice(*each.span)].strip() for each in self.written]

    def listing(self, items, gap=" "):
        return f"{self.head}({(',' + gap).join(items)})"

    def replacing(self, at, item):
        return self.listing([*self.items[:at], item, *self.items[at + 1 :]])

    def retyping(self, kind, change, applies=lambda each: True):
        if places := [at for at, each in enumerate(self.written) if applies(each)]:
            at = self.random.choice(places)
            yield kind, self.replacing(at, f"{change(self.written[at])} {self.written[at].name}")

    def type_changing(self):
        items, random, header = self.items, self.random, self.header
        yield from self.retyping("retype", lambda each: self._other_than(each.type))
        at = random.randint(0, sum(not each.has_default for each in self.written))
        yield "add", self.listing([*items[:at], f"{random.choice(_NUMBERS)} added", *items[at:]])
        if items:
            at = random.randrange(len(items))
            yield "drop", self.listing(items[:at] + items[at + 1 :])
        pairs = enumerate(zip(self.written, self.written[1:], strict=False))
        if places := [at for at, (one, other) in pairs if _surely_differ(one.type, other.type)]:
            at = random.choice(places)
            yield "swap", self.listing([*items[:at], items[at + 1], items[at], *items[at + 2 :]])
        yield from self.retyping("drop const", _without_const, _is_const_reference)
        yield from self.retyping("drop &", lambda each: each.written[:-1], _is_const_reference)
        if header.returns_span:
            rest = self.listing(items)[header.returns_span.end - header.returns_span.start :]
            yield "return type", f"{self._other_than(header.returns)} {rest}"
            yield "static", "static " + self.listing(items)

    def harmless(self):
        items = self.items
        yield "layout", self.listing(items, gap="\n\t")
        if not items:
            return
        at = self.random.randrange(len(items))
        yield "rename", self.replacing(at, f"{self.written[at].written} renamed")
        yield "unname", self.replacing(at, self.written[at].written)
        yield "comment", self.replacing(at, f"/* a, (b */ {items[at]} // int c, é)\n")
        yield "attribute", self.replacing(at, f"[[maybe_unused]] {items[at]}")
        yield from self.retyping("top-level const", lambda each: "const " + each.written, _is_value)
        yield from self.retyping(
            "const after", lambda each: _without_const(each)[:-1] + " const&", _is_const_reference
        )
        yield from self.retyping(
            "qualification",
            lambda each: re.sub(r"(?<![\w:])(int64_t|std::)", _qualified, each.written),
            lambda each: re.search(r"(?<![\w:])(int64_t|std::)", each.written),
        )
        if self.header.returns_span and self.header.template_parameters is None:
            written, aliased = self.written[at].written, self.replacing(at, "Seeded seeded")
            yield "using", f"using Seeded = {written};\n{aliased}"
            yield "typedef", f"typedef {written} Seeded;\n{aliased}"

    def _other_than(self, type_):
        same = {"int32_t": "int"}.get(type_.name, type_.name)
        return self.random.choice([each for each in _NUMBERS if each != same])


def _qualified(found):
    return "::std::" if found[0] == "std::" else "std::int64_t"


def _without_const(parameter):
    return parameter.written.removeprefix("const ")


def _is_const_reference(parameter):
    return parameter.written.startswith("const ") and parameter.type.declarator == "&"


def _is_value(parameter):
    return parameter.type.name and not (parameter.type.declarator or parameter.type.is_const)


def _surely_differ(one, other):
    """Two names of classes may be aliases of each other, so one must be a number."""
    numbers = {"int64_t", "int32_t", "double", "float", "bool"}
    has_number = one.name in numbers or other.name in numbers
    return one.declarator != other.declarator or (has_number and one.name != other.name)

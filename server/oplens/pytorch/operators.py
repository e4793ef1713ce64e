"""An entry as torchgen understands it, with its defaults filled in."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from oplens.engine.lint.findings import Place
from oplens.engine.spelling import closest
from oplens.pytorch.keys import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, KEYS, NON_FUNCTIONAL
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.aten.schema import Kind, Schema
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar

_INHERITED_TAGS = frozenset({"nondeterministic_seeded", "view_copy"})
_NOT_VIEWS = {
    "resize_": behaviours.RESIZE_IS_NOT_A_VIEW,
    "resize_as_": behaviours.RESIZE_AS_IS_NOT_A_VIEW,
}
_FALSY = frozenset({"", "0", "0.0", "false", "no", "off"})


class Environment(NamedTuple):
    """All that an entry's meaning depends on, apart from its own text."""

    profile: Profile
    tags: frozenset[str]


class Kernel(NamedTuple):
    qualified: str
    key: Word | None = None
    """None for a kernel that torchgen supplies."""
    written: Scalar | None = None

    @property
    def name(self) -> str:
        return self.qualified.rpartition("::")[2]

    @property
    def namespace(self) -> str:
        return (self.qualified.rpartition("::")[0] or "at") + "::native"


class Operator:
    """Written in the file, or made by `autogen` from its `source`."""

    __slots__ = (
        "__weakref__",
        "autogen",
        "delegate",
        "entry",
        "environment",
        "family",
        "faults",
        "is_view",
        "kernels",
        "kind",
        "name",
        "profile",
        "schema",
        "source",
        "structured",
        "tags",
        "variants",
    )

    def __init__(self, entry: NativeEntry, environment: Environment) -> None:
        self.entry = entry
        self.environment = environment
        self.profile: Profile = environment.profile
        self.source: Operator | None = None
        self.schema: Schema = _as_read_by(self.profile, entry.schema)
        self.name: str = self.schema.name.text
        self.kind: Kind = self.schema.kind
        pairs = entry.pairs
        self.structured: bool = "structured" in pairs and entry.flag("structured")
        self.delegate: Scalar | None = entry.string("structured_delegate")
        self.autogen: list[Word] = entry.words("autogen") if "autogen" in pairs else []
        # While its name is being retyped, an entry stays with the operator that it delegates to.
        named = (
            parse_name(self.delegate.value) if self.delegate and not self.name else self.schema.name
        )
        self.family: str = family_of(named)
        variants = entry.string("variants")
        self.variants = _listed(variants.value if variants else "function")
        tags = self.written_tags if "tags" in pairs else ()
        self.tags = _shared(frozenset([tag.text for tag in tags]))
        self.kernels: dict[str, Kernel] = self._kernels()
        self.is_view: bool = self._is_view()
        self.faults = _shared(frozenset(_unreadable_keys(entry)))
        """The keys whose values are in error, and so say nothing about other entries."""

    def generate(self, schema: Schema) -> Operator:
        schema = _as_read_by(self.profile, schema)
        made = Operator.__new__(Operator)
        made.entry, made.environment, made.profile = self.entry, self.environment, self.profile
        made.source, made.schema, made.family = self, schema, self.family
        made.faults = _shared(frozenset())
        made.name, made.kind = schema.name.text, schema.kind
        made.structured, made.delegate, made.autogen = False, None, []
        made.variants = _listed("function")
        made.tags = _shared(self.tags & _INHERITED_TAGS | {"generated"})
        kernel = made.name.replace(".", "_") if schema.outs else schema.cpp_name
        if self.has_symint_form:
            kernel += "_symint"
        has_kernel = not schema.outs or behaviours.AUTOGEN_ON_REQUEST in self.profile.behaviours
        made.kernels = {EXPLICIT: Kernel(kernel)} if has_kernel else {}
        made.is_view = made._is_view()
        return made

    @property
    def written_tags(self) -> list[Word]:
        if behaviours.TAG_LISTS not in self.profile.behaviours and self.entry.string("tags"):
            return self.entry.words("tags")
        return [each.word for each in self.entry.items("tags") if isinstance(each, Scalar)]

    @property
    def has_symint_form(self) -> bool:
        """Whether it has `_symint` functions beside those that take plain integers."""
        returns = (
            self.schema.returns if behaviours.SYMINT_RETURNS in self.profile.behaviours else ()
        )
        is_symbolic = self.schema.has_symint or any(each.base == "SymInt" for each in returns)
        return is_symbolic and behaviours.SYMINT_KERNELS in self.profile.behaviours

    @property
    def block(self) -> Block:
        return self.entry.block

    @property
    def is_generated(self) -> bool:
        return "generated" in self.tags

    @property
    def is_implicit(self) -> bool:
        """Its kernel only calls other operators, and autograd follows those."""
        return IMPLICIT in self.kernels

    @property
    def is_abstract(self) -> bool:
        """Backends supply its kernels, so autograd has to wrap it."""
        if self.source:
            return self.source.is_abstract
        only_implicit = self.kernels and self.kernels.keys() <= {IMPLICIT, IMPLICIT_NESTED}
        return self.delegate is not None or not only_implicit

    @property
    def in_structured_group(self) -> bool:
        return self.structured or self.delegate is not None

    @property
    def mutates(self) -> bool:
        return any(argument.is_write for argument in self.schema.arguments)

    @property
    def takes_const_references(self) -> bool:
        """Even for the tensors that it writes to. Generated operators inherit this."""
        return self.entry.flag("use_const_ref_for_mutable_tensors")

    def flag(self, key: str) -> bool:
        return self.source is None and self.entry.flag(key)

    def text(self, key: str) -> str | None:
        value = None if self.source else self.entry.string(key)
        return value.value if value else None

    def holds(self, place: Place) -> bool:
        entry = self.entry
        if place.block is not entry.block:
            return False
        return len(entry.block.items) < 2 or bool(
            entry.node and entry.node.span.touches(place.span.start)
        )

    def at(self, part: Node | Word | Span) -> Place:
        return Place(self.entry.block, part if isinstance(part, Span) else part.span)

    def at_key(self, key: str) -> Place:
        """The key if the entry has it, else the operator's name."""
        pair = self.entry.pairs.get(key)
        return self.at(pair.key) if pair else self.at_name

    def at_value(self, key: str) -> Place:
        pair = self.entry.pairs.get(key)
        return self.at(pair.value_or_key) if pair else self.at_name

    def at_tag(self, tag: str) -> Place:
        return next((self.at(each) for each in self.written_tags if each.text == tag), self.at_name)

    def at_kernel_key(self, key: str) -> Place:
        written = self.kernels[key].key
        return self.at(written) if written else self.at_name

    def in_signature(self, span: Span) -> Place:
        """For a generated operator, the `autogen` name that asks for it."""
        if self.source:
            asked = (word for word in self.source.autogen if word.text == self.name)
            return next(map(self.at, asked), self.source.at_value("autogen"))
        func = self.entry.func
        return self.at(func.locate(span) if func else Span(0, 1))

    @property
    def at_name(self) -> Place:
        return self.in_signature(self.schema.name_span)

    def _kernels(self) -> dict[str, Kernel]:
        entry = self.entry
        kernels = {}
        for keys, kernel, _ in entry.dispatch:
            for key in keys:
                kernels[key.text] = Kernel(kernel.value if kernel else "", key, kernel)
        if not kernels and entry.value("dispatch") is None and not self.in_structured_group:
            kernels[IMPLICIT] = Kernel(self.schema.cpp_name)
        if "ufunc_inner_loop" in entry.pairs and entry.has_ufunc_loops:
            for name in sorted(self.profile.ufunc_dispatch_keys):
                kernels.setdefault(name, Kernel(f"ufunc_{self.schema.name.stem}_{name}"))
        return kernels

    def _is_view(self) -> bool:
        if "inplace_view" in self.tags and _NOT_VIEWS.get(self.name) not in self.profile.behaviours:
            return True
        schema = self.schema
        if "Tensor(" not in schema.text:
            return False
        return any(each.annotation and not each.is_write for each in schema.returns) or any(
            (each.annotation or "").endswith("*") for each in schema.arguments
        )


def _as_read_by(profile: Profile, schema: Schema) -> Schema:
    """The schema without the meanings that later releases gave to some names."""
    if schema.kind is Kind.SCRATCH and behaviours.SCRATCH_ARGUMENTS not in profile.behaviours:
        schema = replace(schema, kind=Kind.OUT)
    name = schema.name
    if "functional" in name.text and behaviours.FUNCTIONAL_SUFFIX not in profile.behaviours:
        name = name._replace(
            base=name.stem if name.has_functional_suffix else name.base,
            cpp_suffix="_functional" if "functional" in name.overload else "",
        )
        schema = replace(schema, name=name)
    return schema


def generated_composite(profile: Profile) -> str:
    """The dispatch key of the kernels that torchgen writes for delegates and copies of views."""
    return NON_FUNCTIONAL if NON_FUNCTIONAL in profile.dispatch_keys else EXPLICIT


def has_wrong_kind(key: str, value: Node) -> bool:
    if value.kind in KEYS[key].kinds:
        return False
    if key != "precomputed":
        return True
    # torchgen looks no further into a `precomputed` that Python counts as false.
    if isinstance(value, Scalar):
        return value.value.lower() not in _FALSY or (value.kind == "string" and value.value != "")
    return not isinstance(value, Mapping) or bool(value.pairs)


@lru_cache(maxsize=256)
def _shared(words: frozenset[str]) -> frozenset[str]:
    """Thousands of operators have a few dozen sets of tags and faults between them."""
    return words


@lru_cache(maxsize=16)
def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


def _unreadable_keys(entry: NativeEntry) -> set[str]:
    block, node = entry.block, entry.node
    if block.parsed.salvaged or not isinstance(node, Mapping):
        return set(KEYS) - ({"func"} if entry.string("func") else set())
    faults = set() if "func" in node.named else {"func"}
    for pair in node.pairs:
        key = pair.key.value if isinstance(pair.key, Scalar) else ""
        if key not in KEYS:
            guess = closest(key, KEYS)
            faults.update([guess] if guess else KEYS.keys() - {"func"})
        elif has_wrong_kind(key, pair.value) or (node.named.get(key) is not pair):
            faults.add(key)
    return faults

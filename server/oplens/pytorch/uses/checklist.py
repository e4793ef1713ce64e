"""Which of the things that usually come with an operator a PyTorch checkout gives it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.engine.ide.pages import Heading, Link, Page, Prose
from oplens.engine.sources.readers import Facts, Reader, SourceIndex
from oplens.engine.workspace.workspace import File
from oplens.pytorch import routing
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.ide.derivative_section import derivative_of
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.roots import checkout_top
from oplens.pytorch.operators import Operator
from oplens.pytorch.recognition import NATIVE_FILE
from oplens.pytorch.uses.lists import files_in
from oplens_grammar.aten.schema import Kind
from oplens_grammar.uses.lists import DOCSTRING, IGNORED_OVERRIDE, OPINFO, OVERRIDE
from oplens_grammar.uses.provisions import DECOMPOSITION, META, REFERENCE

DERIVATIVE = "derivative"
TITLES = {
    DERIVATIVE: "Derivative",
    META: "Meta function",
    DECOMPOSITION: "Decomposition",
    OVERRIDE: "Override",
    DOCSTRING: "Docstring",
    OPINFO: "OpInfo",
}

OVERRIDES = "torch/overrides.py"
META_FUNCTIONS = "torch/_meta_registrations.py"
CORE_DECOMPOSITIONS = "torch/_decomp/__init__.py"
_REFERENCES = "torch/_refs"
# Inductor, the JIT and forward mode keep their own tables of decompositions.
_REGISTRIES = (META_FUNCTIONS, CORE_DECOMPOSITIONS, "torch/_decomp/decompositions.py", _REFERENCES)
_PREFIXED_MODULES = ("fft", "linalg", "special")


class Provision(NamedTuple):
    role: str
    overload: str | None
    link: Link


class Provisions(SourceIndex):
    """Of a few dozen files, so it is ready long before the index of all uses."""

    reader = Reader("oplens_grammar.uses.provisions:read", (".py", ".expect"))
    _by_name: dict[str, list[tuple[Path, Facts]]]

    def build(self) -> Iterator[None]:
        self._by_name = defaultdict(list)
        for file in sorted(self.facts):
            path = Path(file)
            module = path.parent.name if path.stem == "__init__" else path.stem
            prefix = f"{module}_" if module in _PREFIXED_MODULES else ""
            for fact in self.facts[file]:
                role, name = fact[:2]
                self._by_name[prefix + name if role == REFERENCE else name].append((path, fact))
            yield

    def named(self, name: str, *roles: str) -> Iterator[Provision]:
        for path, (role, _, overload, line) in self._by_name.get(name, ()):
            if role in roles:
                yield Provision(role, overload, Link(path, line))

    def of(self, operator: Operator, *roles: str) -> Iterator[Provision]:
        """Those for this very overload, or for all."""
        name = operator.schema.name
        found = self.named(name.stem, *roles)
        return (each for each in found if each.overload in (None, name.overload))

    def decomposition(self, operator: Operator) -> Link | None:
        return _first(self.of(operator, DECOMPOSITION, REFERENCE))

    def override(self, operator: Operator) -> Provision | None:
        """A function's entry also serves the methods that are named after it."""
        name = operator.schema.name
        found = [*self.named(name.stem, OVERRIDE, IGNORED_OVERRIDE)]
        if "method" in operator.variants:
            found += self.named(name.base, OVERRIDE)
            found += self.named(f"bitwise_{name.base}", OVERRIDE) if name.dunder else ()
        return next(iter(found), None)


class Item(NamedTuple):
    link: Link | None
    note: str = ""


def checkout_of(file: File[NativeAnalysis]) -> Path | None:
    """The top of the PyTorch checkout whose own operators these are, if it has its Python."""
    root = checkout_top(file.path) if file.path.name == NATIVE_FILE else None
    return root if root and file.workspace.files.exists(root / OVERRIDES) else None


def provisions_in(root: Path, file: File[NativeAnalysis]) -> Provisions | None:
    """None until the server has read them."""
    workspace = file.workspace
    roots = workspace.files.derived(
        ("provisions", root), lambda: [*files_in(root), *(root / each for each in _REGISTRIES)]
    )
    return workspace.sources.read(Provisions, roots)


def checklist(file: NativeFile, operator: Operator, provisions: Provisions) -> dict[str, Item]:
    """By the keys of `TITLES`."""
    name = operator.schema.name
    composite = "not needed for a composite" if operator.is_implicit else ""
    decomposition = provisions.decomposition(operator)
    # The OpInfo of an operator tests its in-place form too.
    opinfo = _first(provisions.named(name.stem, OPINFO))
    if not opinfo and operator.kind is Kind.INPLACE:
        opinfo = _first(provisions.named(name.base, OPINFO))
    override = provisions.override(operator)
    is_ignored = override is not None and override.role == IGNORED_OVERRIDE
    return {
        DERIVATIVE: _derivative(file, operator),
        META: _meta(file, operator, provisions),
        DECOMPOSITION: Item(decomposition, "" if decomposition else composite),
        OVERRIDE: Item(override.link if override else None, "ignored" if is_ignored else ""),
        DOCSTRING: Item(_first(provisions.named(name.stem, DOCSTRING))),
        OPINFO: Item(opinfo),
    }


def checklist_section(file: NativeFile, operator: Operator) -> Page:
    root = checkout_of(file)
    if root is None:
        return ()
    provisions = provisions_in(root, file)
    if provisions is None:
        return Heading("Checklist"), Prose("PyTorch's lists have not been read yet.")
    links, missing = [], []
    for key, (link, note) in checklist(file, operator, provisions).items():
        title = f"{TITLES[key]} ({note})" if note else TITLES[key]
        if link:
            links.append(link._replace(label=title))
        else:
            missing.append(title if key == OPINFO else title[0].lower() + title[1:])
    absent = [Prose(f"Not found: {', '.join(missing)}.")] if missing else []
    return Heading("Checklist"), *links, *absent


def _first(found: Iterator[Provision]) -> Link | None:
    return next((each.link for each in found), None)


def _derivative(file: NativeFile, operator: Operator) -> Item:
    if operator.schema.outs:
        return Item(None, "not used with `out=`")
    found = derivative_of(file, operator)
    if found and found.entry and not found.is_stale:
        line = found.analysis.buffer.line_number(found.locate(found.entry).span.start)
        return Item(Link(found.path, line))
    return Item(None, "" if operator.is_abstract else "not needed for a composite")


def _meta(file: NativeFile, operator: Operator, provisions: Provisions) -> Item:
    if link := _first(provisions.of(operator, META)):
        return Item(link)
    registered = routing.registrations(file.analysis.families[operator.family], operator)
    running = routing.resolve(registered, routing.META)
    if running and running.key == routing.META and running.origin != routing.Origin.RETURNS_SELF:
        owner = running.owner
        place = owner.at_key("structured") if owner.structured else owner.at_kernel_key(running.key)
        line = file.analysis.buffer.line_number(file.locate(place).span.start)
        return Item(Link(file.path, line), "structured" if owner.structured else "kernel")
    if provisions.decomposition(operator) and routing.python_may_replace_meta(operator):
        return Item(None, "the decomposition stands in")
    if running and running.key == routing.META:
        return Item(None, "torchgen supplies one that returns `self`")
    return Item(None, "the composite kernel stands in" if running else "")

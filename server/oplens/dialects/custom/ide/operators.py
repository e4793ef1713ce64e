"""A project's registrations, gathered into the operators that they are about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from oplens.dialects.custom.recognition import registrations_in
from oplens.dialects.custom.subject import Surroundings
from oplens.engine.ide.features import Reference
from oplens.engine.ide.pages import Code, Link, Page, Prose
from oplens.engine.lint.diagnostics import Location
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.visible import Visible
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.library.imports import python_function
from oplens.pytorch.library.index import Site
from oplens.pytorch.library.project import root_around
from oplens_grammar.library.registration import DEF, FAKE, Registration
from oplens_grammar.library.schema import Schema
from oplens_grammar.tokens import quoted

_MOST_LINKS = 30
_KINDS = ("declaration", "kernel", "fake", "python")
_TEST = re.compile(r"/(?:tests?|testing)/|/test_[^/]*$|_test\.\w+$")


@dataclass
class Operator:
    """One overload."""

    namespace: str | None
    name: str
    overload: str
    full_name: str
    qualified_name: str
    sites: list[Site] = field(default_factory=list)

    @property
    def definitions(self) -> list[Site]:
        return [each for each in self.sites if each.registration.kind == DEF]

    @property
    def implementations(self) -> list[Site]:
        """Its kernels and fakes, also where the definition binds one."""
        return [
            each
            for each in self.sites
            if each.registration.kind != DEF or each.registration.function
        ]

    @property
    def run_time_namespace(self) -> str | None:
        """Where the definition has a macro, a fake may say what that stands for."""
        return next(filter(None, (plain_namespace(each.registration) for each in self.sites)), None)

    @property
    def has_fake(self) -> bool:
        found = (each.registration for each in self.sites)
        return any(each.kind == FAKE or each.dispatch_key == "Meta" for each in found)

    @property
    def schemas(self) -> list[Schema]:
        """The distinct ones that are known. Alternative builds may have several."""
        found = (each.parsed_schema for _, each in self.definitions if each.schema_text)
        return list({self.signature(each): each for each in found}.values())

    def signature(self, schema: Schema) -> str:
        written = str(schema) if schema.complete else " ".join(schema.text.split())
        return self.qualified_name + "".join(written.partition("(")[1:])


def plain_namespace(registration: Registration) -> str | None:
    return None if registration.has_macro_namespace else registration.namespace


def role_of(registration: Registration) -> str:
    return "fake" if registration.kind == FAKE else f"{registration.dispatch_key} kernel".lstrip()


def gathered(sites: list[Site]) -> list[Operator]:
    """The sites share a name. One whose namespace is not spelt out joins the only likely one."""
    operators: dict[str, Operator] = {}
    sites = [each for each in sites if not each.registration.is_computed]
    definitions = [each.registration for each in sites if each.registration.kind == DEF]
    for site in sites:
        found = site.registration
        homes = {each.namespace for each in _defining(plain_namespace(found), definitions)}
        is_moved = found.kind != DEF and len(homes) == 1
        found = found._replace(namespace=homes.pop()) if is_moved else found
        names = found.name, found.overload, found.full_name, found.qualified_name
        new = Operator(found.namespace, *names)
        operators.setdefault(new.qualified_name, new).sites.append(site)
    return list(operators.values())


def _defining(namespace: str | None, definitions: list[Registration]) -> list[Registration]:
    exact = [each for each in definitions if namespace in (None, each.namespace)]
    return exact or [each for each in definitions if not plain_namespace(each)]


class _ProjectCpp(CppIndex):
    is_polled = False
    is_awaited = True


class Operators(Surroundings):
    @classmethod
    def around(cls, path: Path, workspace: Workspace) -> Operators:
        """The path may be a folder, or a file that does not exist."""
        files = workspace.files
        if files.is_folder(path) or not files.exists(path):
            return cls(path, workspace)
        return cls(path, workspace, registrations_in(path, files.buffer(path).text, workspace))

    @cached_property
    def root(self) -> Path:
        is_folder = self.workspace.files.is_folder(self.path)
        return root_around(self.path / "_" if is_folder else self.path, self.workspace)

    @cached_property
    def all_sites(self) -> list[Site]:
        return self.library.all_sites()

    def is_test(self, site: Site) -> bool:
        """What was asked about is none, whatever it is called."""
        top = self.path if site.path.is_relative_to(self.path) else self.root
        return bool(_TEST.search(site.path.as_posix().removeprefix(top.as_posix())))

    @cached_property
    def own_sites(self) -> list[Site]:
        return [Site(self.path, each) for each in self.registrations if not each.is_computed]

    def named(self, name: str) -> list[Operator]:
        return gathered(self.sites_named(name))

    def of(self, sites: Iterable[Site]) -> list[Operator]:
        wanted = set(sites)
        names = sorted({each.registration.name for each in wanted})
        found = (operator for name in names for operator in self.named(name))
        return [each for each in found if not wanted.isdisjoint(each.sites)]

    def meant(self, namespace: str | None, name: str, overload: str | None) -> list[Operator]:
        """None is any namespace, or any overload."""
        found = self.named(name)
        if namespace:
            exact = [o for o in found if namespace in (o.namespace, o.run_time_namespace)]
            found = exact or [each for each in found if not each.run_time_namespace]
        return [each for each in found if overload in (None, each.overload)]

    def names_in(self, namespace: str | None) -> set[str]:
        """Without their overloads. A namespace that nothing spells out may be any macro's."""
        definitions = [each for each in self.all_sites if each.registration.kind == DEF]
        found = _defining(namespace, [each.registration for each in definitions])
        return {each.name for each in found if each.name}

    def namespaces(self) -> set[str]:
        found = (plain_namespace(each.registration) for each in self.all_sites)
        return {each for each in found if each and each != "aten"}

    def bound_to(self, functions: set[str]) -> list[Site]:
        """The sites that bind a C++ function with one of these last names."""
        return [
            site
            for site in self.all_sites
            if site.registration.language == "cpp"
            if (bound := site.registration.function) and bound.last_name in functions
        ]

    def bodies(self, site: Site) -> list[Location]:
        """Where the site's function is written, or else where it is bound."""
        path, found = site
        if not found.function:
            return [Location(path, found.span)]
        if found.language != "cpp":
            home, function = python_function(site, self.workspace.files) or (path, found.function)
            return [Location(home, function.span)]
        bound, workspace = found.function, self.workspace
        name = bound.last_name
        visible = Visible(path, [name], workspace.files)
        near = {each.location for each in visible.functions(bound.name, bound.span.start)}
        index = workspace.sources.read_about(name, _ProjectCpp, [self.root])
        bodies = [each.location for each in index.definitions(name)] if index else []
        places = [each for each in bodies if each in near] or bodies or sorted(near)
        return places or [Location(path, bound.span)]

    def references(self, operators: list[Operator]) -> list[Reference]:
        """Each place once."""
        first: dict[Location, Reference] = {}
        for operator in operators:
            for each in self._references(operator):
                first.setdefault(each.location, each)
        return sorted(first.values(), key=lambda each: _KINDS.index(each.kind))

    def _references(self, operator: Operator) -> Iterator[Reference]:
        for site in operator.sites:
            path, found = site
            kind = "fake" if found.kind == FAKE else "kernel"
            is_declaration = found.kind == DEF
            label = "declaration" if is_declaration else kind
            yield Reference(Location(path, found.span), is_declaration, label)
            yield from (Reference(each, False, kind) for each in self.bodies(site))
        for path, call in self.library.calls(operator.name):
            if operator in self.called(call.namespace, call.name, call.overload):
                yield Reference(Location(path, call.span), False, "python")

    def called(self, namespace: str, name: str, attribute: str | None) -> list[Operator]:
        """What follows the name may be an overload, or any other attribute."""
        return self.meant(namespace, name, attribute) or self.meant(namespace, name, None)

    def page(self, operator: Operator) -> Page:
        signatures = "\n".join(map(operator.signature, operator.schemas))
        links = [self._link(each, "Definition") for each in operator.definitions]
        for site in operator.implementations:
            role, function = role_of(site.registration), site.registration.function
            name = f" {quoted(function.name)}" if function and function.name else ""
            links.append(self._link(site, role[0].upper() + role[1:] + name))
        shown = [each for each in links if each]
        more = len(shown) - _MOST_LINKS
        return (
            Code("text", signatures or operator.qualified_name),
            Prose(" ".join(_sentences(operator))),
            *shown[:_MOST_LINKS],
            *([Prose(f"`oplens refs` lists {more} more.")] if more > 0 else []),
        )

    def _link(self, site: Site, label: str) -> Link | None:
        buffer = self.workspace.files.glance(site.path)
        start = site.registration.span.start
        return Link(site.path, buffer.line_number(start), label) if buffer else None


def _sentences(operator: Operator) -> Iterator[str]:
    if namespace := operator.run_time_namespace:
        yield f"Custom operator, called as {quoted(f'torch.ops.{namespace}.{operator.full_name}')}."
    else:
        yield "Custom operator, in a namespace that is not spelt out."
    if not operator.definitions:
        yield "No definition was found in this project."
        return
    if not operator.schemas:
        yield "Its schema is not written out."
    elif any(each.registration.is_inferred for each in operator.definitions):
        yield "Its schema is inferred from the function."
    written = {
        each.name for schema in operator.schemas for each in schema.arguments if each.is_write
    }
    if names := sorted(filter(None, written)):
        yield f"It writes to {', '.join(map(quoted, names))}."
    if not operator.has_fake:
        yield "No fake or Meta kernel was found."

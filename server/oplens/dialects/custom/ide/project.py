"""What the commands ask about a project's custom operators."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from oplens.dialects.custom.analysis import may_hold_kernels
from oplens.dialects.custom.ide.operators import Operator, Operators, plain_namespace
from oplens.dialects.custom.ide.versions import changes_between
from oplens.engine.dialect.changes import Change
from oplens.engine.dialect.project import Project
from oplens.engine.ide.features import Reference
from oplens.engine.ide.pages import Page
from oplens.engine.spelling import closest
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.library.index import Site
from oplens.pytorch.lookup import AskedName, near_miss
from oplens_grammar.cpp.scanner import scan
from oplens_grammar.library.registration import DEF


class CustomProject(Project):
    def __init__(self, path: Path, workspace: Workspace) -> None:
        self._workspace = workspace
        self._operators = Operators.around(path, workspace)

    def describe(self, name: str) -> list[Page]:
        return list(map(self._operators.page, self._meant(name)))

    def places(self, name: str, folder: Path | None) -> list[Reference]:
        return self._operators.references(self._meant(name))

    def _meant(self, text: str) -> list[Operator]:
        """`lamp.glow` is tried as a namespace and a name, and as a name and an overload."""
        asked = AskedName.parse(text)
        if text.removeprefix("torch.ops.").startswith(("aten.", "aten::")):
            return []
        first, _, rest = asked.name.partition(".")
        readings = [(asked.namespace, asked.name)]
        if rest and not asked.namespace:
            readings.insert(0, (first, rest))
        for namespace, written in readings:
            name, dot, overload = written.partition(".")
            overload = "" if overload == "default" else overload
            wanted = overload if dot or asked.is_exact else None
            found = self._operators.meant(namespace or None, name, wanted)
            if own := [each for each in found if each.namespace != "aten"]:
                return [each for each in own if each.definitions] or own
        for namespace, written in readings:
            if guess := closest(written, self._operators.names_in(namespace or None)):
                raise near_miss(text, f"{namespace}::{guess}" if namespace else guess)
        return []

    def changes_since(self, path: Path, workspace: Workspace) -> list[Change] | None:
        return changes_between(Operators.around(path, workspace), self._operators)

    def dependents(self, changed: Iterable[Path]) -> set[Path]:
        sites: list[Site] = []
        functions: set[str] = set()
        namespaces: set[str | None] = set()
        for path in changed:
            if not path.exists():
                namespaces.add(None)
            elif buffer := self._workspace.files.glance(path):
                near = Operators.around(path, self._workspace)
                sites += (site for each in near.of(near.own_sites) for site in each.sites)
                own = (each.registration for each in near.own_sites)
                namespaces.update(plain_namespace(each) for each in own if each.kind == DEF)
                if may_hold_kernels(path, buffer.text):
                    declared = scan(buffer.text, declarations=True).functions
                    functions.update(name for name, _, _ in declared)
        operators = self._operators
        sites += operators.bound_to(functions) if functions else []
        # A definition that was renamed or deleted leaves its kernels and fakes behind.
        for each in operators.of(operators.all_sites) if namespaces else ():
            if not each.definitions and not namespaces.isdisjoint((None, each.namespace)):
                sites += each.sites
        return {each.path for each in sites}

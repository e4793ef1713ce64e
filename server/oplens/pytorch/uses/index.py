"""Where a project's Python and C++ name ATen operators."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from oplens.engine.sources.readers import SourceIndex
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.library.project import project_of
from oplens.pytorch.uses import lists
from oplens.pytorch.uses.readers import CPP_USES, PYTHON_USES
from oplens_grammar.uses.use import Use


class UseIndex(SourceIndex):
    is_polled = False
    _paths: dict[str, list[str]]
    """By name. The uses themselves are not held a second time."""

    def build(self) -> Iterator[None]:
        self._paths = defaultdict(list)
        for path in sorted(self.facts):
            uses = map(Use._make, self.facts[path])
            for name in {each.name + end for each in uses for end in ("", each.header_suffix)}:
                self._paths[name].append(path)
            yield

    def uses_of(self, name: str) -> Iterator[tuple[Path, Use]]:
        for path in self._paths.get(name, ()):
            for use in map(Use._make, self.facts[path]):
                if use.name == name:
                    yield Path(path), use
                elif use.name + use.header_suffix == name:
                    end = use.start + len(name)
                    yield Path(path), use._replace(name=name, overload_start=end, header_suffix="")


class PythonUses(UseIndex):
    reader = PYTHON_USES


class CppUses(UseIndex):
    reader = CPP_USES


class ListedUses(UseIndex):
    reader = lists.READER


def uses_of(
    name: str,
    path: Path,
    workspace: Workspace,
    kinds: Iterable[type[UseIndex]] = (ListedUses, PythonUses, CppUses),
) -> Iterator[tuple[Path, Use]]:
    """The uses of a name, with any overload, in the project that holds `path`.

    In the server, the first call starts the indexes.
    """
    if (root := project_of(path, workspace)) is None:
        return
    for kind in kinds:
        index: UseIndex | None
        if kind is ListedUses:
            index = workspace.sources.read(kind, lists.files_in(root))
        else:
            index = workspace.sources.read_about(name, kind, [root])
        yield from index.uses_of(name) if index else ()

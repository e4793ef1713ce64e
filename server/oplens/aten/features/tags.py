"""What the editor can ask about tags.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.dialects import ATEN, tags_of
from oplens.aten.features.things import Sort, Thing, references_in
from oplens.aten.tags_file import Tag, TagsAnalysis
from oplens.engine.diagnostics import Edit
from oplens.engine.errors import UserError
from oplens.engine.features import Features, Fold, Location, Reference, Symbol
from oplens.engine.outline import extent, folds_of
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Span


def declarations(path: Path, analysis: TagsAnalysis, name: str) -> list[Reference]:
    return [
        Reference(Location(path, span), True) for text, span, _ in _names(analysis) if text == name
    ]


class TagsFeatures(Features):
    def __init__(self, analysis: TagsAnalysis, path: Path, workspace: Workspace) -> None:
        self._analysis = analysis
        self._path = path
        self._workspace = workspace

    def definitions(self, offset: int) -> list[Location]:
        name = self._name_at(offset)
        found = declarations(self._path, self._analysis, name) if name else []
        return [each.location for each in found]

    def references(self, offset: int) -> Iterator[Reference]:
        if name := self._name_at(offset):
            yield from declarations(self._path, self._analysis, name)
            for path, analysis in users_of(self._path, self._workspace):
                yield from references_in(analysis, path, Thing(Sort.TAG, name))

    def symbols(self) -> Iterator[Symbol]:
        for name, span, tag in _names(self._analysis):
            whole = extent(tag.block, tag.node).shifted(self._analysis.document.start_of(tag.block))
            yield Symbol(name, "tag", whole, span, tag.description.partition("\n")[0])

    def folds(self) -> Iterator[Fold]:
        return folds_of(self._analysis.document)

    def renamable(self, offset: int) -> Span | None:
        from oplens.aten.renaming.tags import require_free

        for name, span, _ in _names(self._analysis):
            if span.touches(offset):
                require_free(name, self._path)
                return span
        return None

    def rename(self, offset: int, new_name: str) -> list[Edit]:
        from oplens.aten.renaming.tags import rename_tag

        name = self._name_at(offset)
        return rename_tag(self._path, self._workspace, name, new_name) if name else []

    def _name_at(self, offset: int) -> str | None:
        return next(
            (name for name, span, _ in _names(self._analysis) if span.touches(offset)), None
        )


def users_of(tags_path: Path, workspace: Workspace) -> Iterator[tuple[Path, NativeAnalysis]]:
    """The files whose tags these are: the one beside the file, and any that are open."""
    for path in dict.fromkeys([tags_path.with_name(ATEN.file_name), *workspace.files.open]):
        try:
            if workspace.files.exists(path) and workspace.dialect(path) is ATEN:
                analysis = workspace.analysis(path, ATEN)
                assert isinstance(analysis, NativeAnalysis)
                tags = tags_of(path, analysis.context.profile, workspace)
                if tags and tags[0] == tags_path:
                    yield path, analysis
        except UserError:
            continue


def _names(analysis: TagsAnalysis) -> Iterator[tuple[str, Span, Tag]]:
    for tag in analysis.all_entries():
        if tag.name and tag.name.value:
            start = analysis.document.start_of(tag.block)
            yield tag.name.value, tag.name.word.span.shifted(start), tag

"""Renaming a tag, in tags.yaml and in the files that take their tags from it."""

from __future__ import annotations

from pathlib import Path

from oplens.aten.dialects import TAGS
from oplens.aten.features.tags import declarations, users_of
from oplens.aten.features.things import Sort, Thing, references_in
from oplens.aten.tags_file import TagsAnalysis
from oplens.engine.diagnostics import Edit
from oplens.engine.errors import UserError
from oplens.engine.renaming import require_editable, require_valid, verified
from oplens.engine.workspace import Workspace
from oplens_grammar.tokens import quoted

# Without one of these, torchgen may report nothing and yet generate other code.
_READ_BY_TORCHGEN = frozenset(
    {"core", "generated", "inplace_view", "nondeterministic_seeded", "pt2_compliant_tag"}
    | {"view_copy", "inplace", "out"}
)


def require_free(name: str, tags_path: Path) -> None:
    require_editable(tags_path)
    if name in _READ_BY_TORCHGEN:
        raise UserError(f"torchgen itself knows the tag {quoted(name)} by that name")


def rename_tag(tags_path: Path, workspace: Workspace, old: str, new: str) -> list[Edit]:
    require_free(old, tags_path)
    require_valid(new)
    if new == old:
        return []
    tags = workspace.analysis(tags_path, TAGS)
    assert isinstance(tags, TagsAnalysis)
    if new in tags.names:
        raise UserError(f"there is already a tag {quoted(new)}")
    require_free(new, tags_path)
    found = declarations(tags_path, tags, old)
    for path, analysis in users_of(tags_path, workspace):
        found += references_in(analysis, path, Thing(Sort.TAG, old))
    return verified((Edit(span, new, path) for (path, span), _ in found), [tags_path], workspace)

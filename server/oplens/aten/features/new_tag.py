"""The fixes that edit other files: declaring a tag in tags.yaml, and stubbing a kernel."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.aten.features.file import NativeFile
from oplens.aten.features.kernels import stub_fixes
from oplens.aten.rules.tags import unknown_tag
from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens_grammar.yaml.draft import Draft


def fixes(file: NativeFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    yield from _new_tag(file, diagnostic)
    yield from stub_fixes(file, diagnostic)


def _new_tag(file: NativeFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    name = file.analysis.buffer.text[slice(*diagnostic.span)]
    if diagnostic.rule is not unknown_tag.rule or not (name.isascii() and name.isidentifier()):
        return
    # Any other tags.yaml belongs to an installed torchgen, and is not the author's to edit.
    if file.tags is None or file.tags[0].parent != file.path.parent:
        return
    path, tags = file.tags
    last = next(reversed(list(tags.all_entries())), None)
    entry = {"tag": name, "desc": "TODO: say what this tag means."}
    if last and (change := Draft.of(last.block, last.node).follow_with(entry).change):
        edit = Edit(change[0].shifted(tags.document.start_of(last.block)), change[1], path)
        yield Fix(f"Declare `{name}` in `{path.name}`", (edit,), safe=False, automatic=False)

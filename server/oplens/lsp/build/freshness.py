"""Whether generated files still show what the user has written."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from oplens.engine.build.builder import BuildOptions
from oplens.engine.build.snapshots import digest_of
from oplens.engine.dialect.host import Host
from oplens_grammar.text import BOM


def saved_state(inputs: Iterable[Path], options: BuildOptions) -> str:
    return digest_of([options, *map(_saved_text, inputs)])


def first_unsaved(inputs: Iterable[Path], workspace: Host) -> Path | None:
    """Editors drop a byte-order mark and even out line ends, and neither is a change."""
    files = workspace.files
    for path in inputs:
        if path in files.open:
            shown = files.buffer(path).text.removeprefix(BOM)
            if shown.splitlines() != _saved_text(path).splitlines():
                return path
    return None


def _saved_text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text("utf-8-sig", errors="replace")
    return ""

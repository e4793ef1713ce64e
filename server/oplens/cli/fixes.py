"""The part of `oplens check` that applies fixes."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from oplens.cli.outcome import Outcome, short_name
from oplens.cli.rewriting import deliver, stopping_cleanly
from oplens.cli.sources import dialect_of, reporting
from oplens.cli.walking import Source
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import changed_lines, lines_of
from oplens.engine.edit.fixing import fix_all
from oplens.engine.edit.source_fixing import fix_sources_of, show_sources
from oplens.engine.errors import UserError
from oplens.engine.sources.sources import is_source
from oplens.engine.workspace.files import decode_source
from oplens_grammar.text import Buffer

# A fix in one file can bring to light a fixable fault in another.
_MOST_ROUNDS = 4


@stopping_cleanly()
def fix_sources(
    sources: list[Source], workspace: Host, outcome: Outcome, *, unsafe: bool, as_diff: bool
) -> None:
    """Afterwards the workspace holds the fixed texts, but for those that could not be written."""
    files = workspace.files
    originals: dict[Source, Buffer] = {}
    counts: Counter[Source] = Counter()
    for _ in range(_MOST_ROUNDS if len(sources) > 1 else 1):
        texts: dict[Path, str] = {}
        for source in sources:
            with reporting(source, outcome.add_problem):
                dialect_of(source, workspace)
                fixed = fix_all(workspace, source.path, unsafe=unsafe)
                originals.setdefault(source, files.buffer(source.path))
                if fixed.applied:
                    files.open[source.path] = Buffer(fixed.text)
                    texts[source.path] = fixed.text
                    counts[source] += fixed.applied
        if not texts:
            break
        workspace.sources.replace(texts)

    def write(source: Source, original: str, count: int) -> None:
        try:
            old, new = original, files.buffer(source.path).text
            if new != old and is_source(source.path) and not source.is_stdin:
                old, new = _with_own_bytes(source, old, new)
            deliver(source, old, new, as_diff=as_diff)
            outcome.fixed += count
        except UserError as error:
            show_sources(workspace, {source.path: original})
            outcome.add_problem(str(error))

    for source, original in originals.items():
        write(source, original.text, counts[source])
    workspace.sources.scans.disk_changed()
    # Text from standard input is a draft, which the saved C++ need not follow.
    if unsafe and not any(source.is_stdin for source in sources):
        in_code = fix_sources_of(workspace, [source.path for source in originals])
        for path, (text, count) in in_code.items():
            write(Source(path, short_name(path)), text, count)
        workspace.sources.scans.disk_changed()


def _with_own_bytes(source: Source, old: str, new: str) -> tuple[str, str]:
    """Both texts with the bytes that are not UTF-8 put back, as surrogates. Raises UserError."""
    refusal = f"{source.name}: not changed"
    try:
        data = source.path.read_bytes()
    except OSError as error:
        raise UserError(f"{refusal}: {error.strerror or error}") from None
    if decode_source(data) != old:
        raise UserError(f"{refusal}: something else changed it meanwhile; run the command again")
    exact = data.decode("utf-8", "surrogateescape")
    before, after, lines = lines_of(old), lines_of(new), lines_of(exact)
    for gone, come in reversed(list(changed_lines(before, after))):
        if lossy := [index for index in gone if lines[index] != before[index]]:
            raise UserError(f"{refusal}: line {lossy[0] + 1} is not UTF-8; save the file as UTF-8")
        lines[gone.start : gone.stop] = after[come.start : come.stop]
    return exact, "".join(lines)


def add_patch(
    source: Source, workspace: Host, outcome: Outcome, first: int, *, unsafe: bool
) -> None:
    """`first` is the index of the source's first finding."""
    for finding in outcome.findings[first:]:
        if (remedy := finding.automatic_remedy) and (remedy.safe or unsafe):
            fixed = fix_all(workspace, source.path, unsafe=unsafe)
            if fixed.applied:
                outcome.patches[finding.place] = (
                    workspace.files.buffer(source.path).text,
                    fixed.text,
                )
            return

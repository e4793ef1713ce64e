"""The part of `oplens check` that applies fixes."""

from __future__ import annotations

from collections import Counter

from oplens.cli.outcome import Outcome
from oplens.cli.rewriting import deliver, stopping_cleanly
from oplens.cli.sources import Source, dialect_of, reporting
from oplens.engine.errors import UserError
from oplens.engine.fixing import fix_all
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Buffer

# A fix in one file can bring to light a fixable fault in another.
_MOST_ROUNDS = 4


@stopping_cleanly()
def fix_sources(
    sources: list[Source], workspace: Workspace, outcome: Outcome, *, unsafe: bool, as_diff: bool
) -> None:
    """Afterwards the workspace holds the fixed texts, but for those that could not be written."""
    files = workspace.files
    originals: dict[Source, Buffer] = {}
    counts: Counter[Source] = Counter()
    for _ in range(_MOST_ROUNDS if len(sources) > 1 else 1):
        earlier = counts.total()
        for source in sources:
            with reporting(source, outcome.add_problem):
                dialect_of(source, workspace)
                fixed = fix_all(workspace, source.path, unsafe=unsafe)
                originals.setdefault(source, files.buffer(source.path))
                if fixed.applied:
                    files.open[source.path] = Buffer(fixed.text)
                    counts[source] += fixed.applied
        if counts.total() == earlier:
            break
    for source, original in originals.items():
        try:
            deliver(source, original.text, files.buffer(source.path).text, as_diff=as_diff)
            outcome.fixed += counts[source]
        except UserError as error:
            files.open[source.path] = original
            outcome.add_problem(str(error))


def add_patch(
    source: Source, workspace: Workspace, outcome: Outcome, first: int, *, unsafe: bool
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

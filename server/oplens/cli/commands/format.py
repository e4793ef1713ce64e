"""`oplens format`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.outcome import place_in
from oplens.cli.rewriting import deliver, stopping_cleanly
from oplens.cli.sources import add_path_arguments, code_beyond, dialect_of, named_sources, reporting
from oplens.cli.terminal import complain, emit, printable, tell
from oplens.cli.walking import Source, Walk
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import spliced
from oplens_grammar.text import Span
from oplens_grammar.tokens import counted


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_path_arguments(parser)
    add("--check", action="store_true", help="list the files that would change, and change nothing")
    add("--diff", action="store_true", help="print the changes as a diff, and change nothing")
    add_common_options(parser)


@stopping_cleanly()
def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    problems: list[str] = []
    changes: list[bool] = []
    walk = Walk(workspace, problems.append)
    sources = named_sources(arguments, walk)
    for source in sources + code_beyond(sources, walk):
        with reporting(source, problems.append):
            old = workspace.files.buffer(source.path).text
            new = _formatted(source, workspace, problems.append)
            if arguments.diff or not arguments.check:
                deliver(source, old, new, as_diff=arguments.diff)
            elif new != old:
                emit(f"Would reformat: {printable(source.name)}\n")
            changes.append(new != old)

    is_trial = arguments.check or arguments.diff
    for problem in dict.fromkeys(problems):
        complain(problem)
    if any(changes) or (not problems and (changes or not arguments.changed)):
        tell(_summary(changes, is_trial))
    return 2 if problems else int(is_trial and any(changes))


def _formatted(source: Source, workspace: Host, on_problem: Callable[[str], None]) -> str:
    dialect, buffer = dialect_of(source, workspace), workspace.files.buffer(source.path)
    if not dialect.has_layout:
        return buffer.text
    edits, skipped = dialect.format(buffer, None, None)
    for offset, reason in skipped:
        place = place_in(source.name, buffer, Span(offset, offset))
        on_problem(f"{place}: entry not formatted: {reason}")
    return spliced(buffer.text, edits)


def _summary(changes: list[bool], is_trial: bool) -> str:
    labels = {
        True: "would be reformatted" if is_trial else "reformatted",
        False: "already formatted" if is_trial else "left unchanged",
    }
    parts = [
        f"{counted(changes.count(changed), 'file')} {label}"
        for changed, label in labels.items()
        if changed in changes
    ]
    return f"{', '.join(parts) or 'Found no operator YAML to format'}."

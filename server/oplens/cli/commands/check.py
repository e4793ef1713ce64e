"""`oplens check`."""

from __future__ import annotations

import logging
from argparse import ArgumentParser, Namespace

from oplens.cli import formats
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.outcome import Outcome
from oplens.cli.sources import STDIN, Source, find_sources
from oplens.cli.terminal import complain, describe_crash, emit, tell
from oplens.engine.diagnostics import Severity
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a file, a folder, - for standard input, or @FILE for a list of paths (default: .)",
    )
    add("--format", choices=formats.FORMATS, default="text", help="how to print (default: text)")
    for option, summary in (("--select", "report only these"), ("--ignore", "leave these out")):
        add(
            option,
            action="extend",
            type=lambda text: text.replace(",", " ").split() or [text],
            metavar="RULES",
            help=f"{summary}: codes, prefixes or names, with commas between",
        )
    add("--strict", action="store_true", default=None, help="exit with 1 on warnings too")
    add("--stdin-filename", metavar="FILE", help="the path that standard input stands for")
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    outcome = Outcome()
    logging.getLogger("oplens").addHandler(_RuleCrashes(outcome))
    failed = False
    try:
        workspace = open_workspace(
            arguments, select=arguments.select, ignore=arguments.ignore, strict=arguments.strict
        )
        for source in find_sources(
            _paths(arguments), arguments.stdin_filename, workspace, outcome.add_problem
        ):
            failed |= _check(source, workspace, outcome)
    except UserError as error:
        outcome.add_problem(str(error))

    if arguments.format == "lintrunner":
        # It throws away the findings of a linter that exits with anything else.
        emit(formats.render(arguments.format, outcome))
        return 0
    # An empty list of findings must not pass for a clean result when nothing could be checked.
    if outcome.files_checked or not outcome.problems:
        emit(formats.render(arguments.format, outcome))
    for problem in outcome.problems:
        complain(problem)
    if outcome.findings or not outcome.problems:
        tell(_summary(outcome))
    return 2 if outcome.problems else int(failed)


def _paths(arguments: Namespace) -> list[str]:
    paths: list[str] = arguments.paths
    if arguments.stdin_filename is None:
        return paths or ["."]
    if paths and STDIN not in paths:
        raise UserError("--stdin-filename needs `-` among the paths")
    return paths or [STDIN]


def _check(source: Source, workspace: Workspace, outcome: Outcome) -> bool:
    """Adds to the outcome, and says whether the file's findings fail the run."""
    try:
        report = workspace.check(source.path)
        if report is None:
            names = "|".join(dialect.name for dialect in workspace.dialects)
            raise UserError(
                f"{source.name}: not recognised as operator YAML; if it is, pass --dialect {names}"
            )
        outcome.add_report(source.name, report, workspace.files)
        strict = workspace.settings(source.path).strict
        return any(strict or each.rule.severity is Severity.ERROR for each in report.diagnostics)
    except UserError as error:
        outcome.add_problem(str(error))
    except Exception as error:
        outcome.add_problem(f"{source.name}: {describe_crash(error)}")
    return False


def _summary(outcome: Outcome) -> str:
    def counted(number: int, noun: str) -> str:
        return f"{number} {noun}{'' if number == 1 else 's'}"

    if not outcome.files_checked:
        return "Found no operator YAML to check."
    severities = [finding.rule.severity for finding in outcome.findings]
    counts = [counted(n, each.value) for each in Severity if (n := severities.count(each))]
    found = " and ".join(counts) or "no problems"
    return f"Found {found} in {counted(outcome.files_checked, 'file')}."


class _RuleCrashes(logging.Handler):
    """The engine logs a rule that raises, and goes on; the run must not then count as clean."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(logging.ERROR)
        self._outcome = outcome
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error is None:
            self._outcome.add_problem(record.getMessage())
        elif (site := describe_crash(error, with_text=False)) not in self._seen:
            # One bug can raise on each of thousands of entries.
            self._seen.add(site)
            self._outcome.add_problem(f"{record.getMessage()}: {describe_crash(error)}")

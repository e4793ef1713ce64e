"""`oplens check`."""

from __future__ import annotations

import logging
import sys
from argparse import ArgumentParser, Namespace

from oplens.cli import formats
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.outcome import Outcome
from oplens.cli.sources import Source, add_path_arguments, dialect_of, named_sources, reporting
from oplens.cli.terminal import complain, counted, describe_crash, emit, tell
from oplens.engine.diagnostics import Severity
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_path_arguments(parser, ", and also check the files that depend on the rest")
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
    add("--fix", action="store_true", help="apply the safe fixes, and report what remains")
    add("--unsafe-fixes", action="store_true", help="include fixes that may change the meaning")
    add("--diff", action="store_true", help="print the fixes as a diff, and change nothing")
    add("--base", metavar="REF", help="warn of breaking changes since this git commit")
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    outcome = Outcome()
    logging.getLogger("oplens").addHandler(_RuleCrashes(outcome))
    failed = output_is_taken = False
    try:
        workspace = open_workspace(
            arguments,
            select=arguments.select,
            ignore=arguments.ignore,
            strict=arguments.strict,
            base=arguments.base,
        )
        sources = named_sources(arguments, workspace, outcome.add_problem)
        if arguments.fix or arguments.diff:
            from oplens.cli.fixes import fix_sources

            fix_sources(
                sources, workspace, outcome, unsafe=arguments.unsafe_fixes, as_diff=arguments.diff
            )
            output_is_taken = any(source.is_stdin for source in sources)
        for source in sources:
            with reporting(source, outcome.add_problem):
                failed |= _check(source, workspace, outcome, arguments)
        if arguments.changed and sources:
            from oplens.cli.dependents import dependents_of

            for source in dependents_of(sources, workspace):
                with reporting(source, outcome.add_problem):
                    failed |= _check(source, workspace, outcome, arguments, patch=False)
    except UserError as error:
        outcome.add_problem(str(error))

    if arguments.diff:
        failed = outcome.fixed > 0
    elif output_is_taken:
        sys.stderr.write(formats.render(arguments.format, outcome))
    elif arguments.format == "lintrunner":
        # It throws away the findings of a linter that exits with anything else.
        emit(formats.render(arguments.format, outcome))
        return 0
    # An empty list of findings must not pass for a clean result when nothing could be checked.
    elif outcome.files_checked or not outcome.problems:
        emit(formats.render(arguments.format, outcome))
    for problem in outcome.problems:
        complain(problem)
    is_idle = arguments.changed and not outcome.files_checked
    if outcome.findings or outcome.fixed or not (outcome.problems or is_idle):
        tell(" ".join(filter(None, [_summary(outcome, arguments), _fixable(outcome, arguments)])))
    return 2 if outcome.problems else int(failed)


def _check(
    source: Source,
    workspace: Workspace,
    outcome: Outcome,
    arguments: Namespace,
    *,
    patch: bool = True,
) -> bool:
    """Adds to the outcome, and says whether the file's findings fail the run."""
    dialect_of(source, workspace)
    report, analysis = workspace.check(source.path), workspace.analysis(source.path)
    assert report and analysis
    earlier = len(outcome.findings)
    outcome.add_report(source.name, report, analysis, workspace.files)
    if patch and arguments.format == "lintrunner" and report.diagnostics:
        from oplens.cli.fixes import add_patch

        add_patch(source, workspace, outcome, earlier, unsafe=arguments.unsafe_fixes)
    strict = workspace.settings(source.path).strict
    return any(strict or each.rule.severity is Severity.ERROR for each in report.diagnostics)


def _summary(outcome: Outcome, arguments: Namespace) -> str:
    if not outcome.files_checked:
        return "Found no operator YAML to check."
    severities = [finding.rule.severity for finding in outcome.findings]
    counts = [counted(n, each.value) for each in Severity if (n := severities.count(each))]
    found = f"{' and '.join(counts) or 'no problems'} in {counted(outcome.files_checked, 'file')}"
    if outcome.fixed or arguments.diff:
        verb = "Would fix" if arguments.diff else "Fixed"
        return f"{verb} {counted(outcome.fixed, 'problem')}, leaving {found}."
    return f"Found {found}."


def _fixable(outcome: Outcome, arguments: Namespace) -> str:
    safeties = [remedy.safe for each in outcome.findings if (remedy := each.automatic_remedy)]
    safe, unsafe = safeties.count(True), safeties.count(False)
    if arguments.fix or arguments.diff:
        hidden = 0 if arguments.unsafe_fixes else unsafe
        return f"--unsafe-fixes can fix {hidden} more." if hidden else ""
    if safe and unsafe:
        return f"--fix can fix {safe}, and {unsafe} more with --unsafe-fixes."
    if unsafe:
        return f"--fix --unsafe-fixes can fix {unsafe}."
    return f"--fix can fix {safe}." if safe else ""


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

"""`oplens check`."""

from __future__ import annotations

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress

from oplens.cli import formats
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.outcome import Outcome
from oplens.cli.progress import progress_if_slow
from oplens.cli.sources import (
    add_path_arguments,
    code_beyond,
    dialect_of,
    is_unrelated_code,
    named_sources,
    other_inputs_among,
    reporting,
)
from oplens.cli.terminal import complain, describe_crash, emit, tell
from oplens.cli.walking import Source, Walk
from oplens.dialects import DIALECTS
from oplens.engine.dialect.dialect import Toolchain
from oplens.engine.dialect.host import Host
from oplens.engine.dialect.quiet_checks import QuietChecks
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Severity
from oplens_grammar.tokens import counted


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
    add("--only-new", action="store_true", help="leave out the findings that --base also has")
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    outcome = Outcome()
    logging.getLogger("oplens").addHandler(_RuleCrashes(outcome))
    failed = output_is_taken = False
    passed_over: dict[str, str] = {}
    try:
        workspace = open_workspace(
            arguments,
            select=arguments.select,
            ignore=arguments.ignore,
            strict=arguments.strict,
            base=arguments.base,
        )
        if arguments.only_new:
            workspace = _for_new_findings(workspace)
        walk = Walk(workspace, outcome.add_problem, ordinary_code=True)
        passed_over = walk.passed_over
        with progress_if_slow() as show:
            show("Looking for files", None)
            sources = named_sources(arguments, walk)
            is_fixing = arguments.fix or arguments.diff
            # The text of standard input must come back from a fix, or else an error.
            sources = [
                each
                for each in sources
                if (is_fixing and each.is_stdin) or not is_unrelated_code(each, workspace)
            ]
            if workspace.cache.folder and not (is_fixing or workspace.files.open):
                workspace.quiet = QuietChecks(workspace)
            for source in sources:
                passed_over.pop(source.name, None)
            if arguments.base:
                _require_base(arguments.base, sources, workspace)
            if is_fixing:
                # A diff may be printed meanwhile.
                show("", None)
                _fix(sources, walk, outcome, arguments)
                output_is_taken = any(source.is_stdin for source in sources)
            failed = _check_all(sources, walk, outcome, arguments, show)
        if not outcome.problems:
            workspace.remember()
    except UserError as error:
        outcome.add_problem(str(error))

    if arguments.diff:
        failed = outcome.fixed > 0
    elif output_is_taken:
        emit(formats.render(arguments.format, outcome), to_stderr=True)
    elif arguments.format == "lintrunner":
        # It throws away the findings of a linter that exits with anything else.
        emit(formats.render(arguments.format, outcome))
        return 0
    # An empty list of findings must not pass for a clean result when nothing could be checked.
    elif outcome.files_checked or not outcome.problems:
        emit(formats.render(arguments.format, outcome))
    for problem in outcome.problems:
        complain(problem)
    for name, reason in passed_over.items():
        tell(f"Passed over {name}: {reason}.")
    is_idle = arguments.changed and not (outcome.files_checked or outcome.unchecked)
    if outcome.findings or outcome.fixed or not (outcome.problems or is_idle):
        sentences = _summary(outcome, arguments), _older(outcome), _fixable(outcome, arguments)
        profiles = sorted(set(map(_profile_note, outcome.fitted)))
        tell(" ".join(filter(None, [*sentences, *profiles, *sorted(outcome.unchecked)])))
    return 2 if outcome.problems else int(failed)


def _require_base(base: str, sources: list[Source], workspace: Host) -> None:
    """Some dialects never ask for the base, and a fix must not come before the refusal."""
    from oplens.engine.workspace.git import commit_for

    for source in sources:
        commit_for(base, source.path, workspace.files)


def _fix(sources: list[Source], walk: Walk, outcome: Outcome, arguments: Namespace) -> None:
    """Adds the walk's code to `sources`, once the YAML's fixes have decided which has a finding."""
    from oplens.cli.fixes import fix_sources

    options = {"unsafe": arguments.unsafe_fixes, "as_diff": arguments.diff}
    fix_sources(sources, walk.workspace, outcome, **options)
    code = code_beyond(sources, walk)
    if arguments.base:
        _require_base(arguments.base, code, walk.workspace)
    fix_sources(code, walk.workspace, outcome, **options)
    sources += code


def _check_all(
    sources: list[Source],
    walk: Walk,
    outcome: Outcome,
    arguments: Namespace,
    show: Callable[[str, float | None], None],
) -> bool:
    """Says whether any finding fails the run."""
    workspace = walk.workspace
    failures: list[bool] = []

    def check_each(some: list[Source], *, patch: bool = True) -> None:
        for number, source in enumerate(some):
            show(f"Checking {source.name}", number / len(some))
            earlier = outcome.files_checked
            with reporting(source, outcome.add_problem):
                failures.append(_check(source, workspace, outcome, arguments, patch=patch))
            if outcome.files_checked > earlier:
                walk.clean.discard(str(source.path))

    for source in sources:
        with suppress(UserError):
            dialect_of(source, workspace).prepare(source.path, workspace)
    check_each(sources)
    show("Reading Python and C++", None)
    code = code_beyond(sources, walk)
    if arguments.base:
        _require_base(arguments.base, code, workspace)
    check_each(code)
    outcome.files_checked += len(walk.clean)
    if arguments.changed:
        show("Looking for the files that depend on these", None)
        check_each(list(_dependents(sources + code, workspace, arguments)), patch=False)
    return any(failures)


def _for_new_findings(workspace: Host) -> Host:
    from oplens.engine.lint.new_findings import NewFindingsHost

    if workspace.overrides.base is None:
        raise UserError("--only-new needs a commit to compare with, as in `--base origin/main...`")
    return NewFindingsHost(workspace.dialects, workspace.overrides)


def _dependents(sources: list[Source], workspace: Host, arguments: Namespace) -> Iterator[Source]:
    """A commit of unrelated files is spared the search."""
    changed = [each.path for each in sources if not _is_ordinary_code(each, workspace)]
    changed += other_inputs_among(arguments.paths, workspace)
    if changed or arguments.only_new:
        from oplens.cli.dependents import dependents_of

        checked = {os.path.realpath(each.path) for each in sources}
        for source in dependents_of(changed, workspace):
            if os.path.realpath(source.path) not in checked:
                yield source


def _is_ordinary_code(source: Source, workspace: Host) -> bool:
    with suppress(UserError):
        return dialect_of(source, workspace).is_ordinary_code
    return False


def _check(
    source: Source,
    workspace: Host,
    outcome: Outcome,
    arguments: Namespace,
    *,
    patch: bool = True,
) -> bool:
    """Adds to the outcome, and says whether the file's findings fail the run."""
    dialect = dialect_of(source, workspace)
    dialects = workspace.selected_dialects(source.path, dialect)
    reasons = [each.why_unchecked(source.path, workspace) for each in dialects]
    selects = workspace.settings(source.path).selects
    for each, reason in zip(dialects, reasons, strict=True):
        if reason and any(map(selects, each.rules)):
            outcome.unchecked.add(reason)
    if all(reasons):
        return False
    toolchain = dialect.toolchain(source.path, workspace)
    if toolchain and toolchain.fit:
        outcome.fitted.add(toolchain)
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
        return "Found no operator YAML to check, and no operator code in Python or C++."
    severities = [finding.rule.severity for finding in outcome.findings]
    counts = [counted(n, each.value) for each in Severity if (n := severities.count(each))]
    found = f"{' and '.join(counts) or 'no problems'} in {counted(outcome.files_checked, 'file')}"
    if outcome.fixed or arguments.diff:
        verb = "Would fix" if arguments.diff else "Fixed"
        return f"{verb} {counted(outcome.fixed, 'problem')}, leaving {found}."
    return f"Found {found}."


def _older(outcome: Outcome) -> str:
    return f"Left out {counted(outcome.older, 'older finding')}." if outcome.older else ""


def _profile_note(toolchain: Toolchain) -> str:
    release = f"{toolchain.framework} {toolchain.version}"
    if toolchain.fit == "older":
        return f"Checked in part, as older than {release}."
    option = f"--{DIALECTS.fallback.release_key}"
    return f"Checked as {release}, the profile that fits; {option} sets another."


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

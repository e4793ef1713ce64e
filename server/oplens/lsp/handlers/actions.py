"""Code actions: quick fixes, ignore comments, fixing a whole file, refactorings and stubs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from lsprotocol import types

from oplens.engine.dialect.code_files import suits
from oplens.engine.edit.edits import edits_between
from oplens.engine.edit.fixing import fix_all, is_current, is_sound
from oplens.engine.lint.blame import marks_in
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.lint.suppression import ignoring
from oplens.engine.sources.sources import is_source
from oplens.lsp.build.commands import SHOW_GENERATED
from oplens.lsp.handlers import edit_commands, signature_change, stubs
from oplens.lsp.session import Session
from oplens.lsp.state.requests import Reach, Request, Wait
from oplens.lsp.wire.diagnostics import to_diagnostic
from oplens.lsp.wire.uris import file_path
from oplens.lsp.wire.workspace_edits import creates_files, file_creation, workspace_edit
from oplens_grammar.text import Span

QUICK_FIX = "quickfix"
REFACTOR = "refactor.rewrite"
FIX_ALL = "source.fixAll.oplens"

# A selection can hold thousands of findings, and no menu can.
_MOST_DIAGNOSTICS = 50


def register(session: Session) -> None:
    edit_commands.register(session)
    signature_change.register(session)
    session.requests.handle(
        types.TEXT_DOCUMENT_CODE_ACTION,
        partial(_answer, session),
        types.CodeActionOptions(
            code_action_kinds=[QUICK_FIX, stubs.ACTION_KIND, REFACTOR, "source.fixAll", FIX_ALL]
        ),
        reach=Reach.ALL_CPP,
        wait=Wait.FIRST_SCAN,
    )


def _answer(
    session: Session, request: Request, params: types.CodeActionParams
) -> Sequence[types.CodeAction | types.Command]:
    actions = _in_source(session, request, params) if is_source(request.path) else []
    if suits(request.workspace.dialect(request.path), request.path):
        actions += _Actions(session, request).offered(params)
    if session.connection.capability("text_document.code_action.code_action_literal_support"):
        return actions
    return list(edit_commands.as_commands(request, actions))


def _in_source(
    session: Session, request: Request, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    """The fixes of the marks at the cursor, from a new check of the files that they come from."""
    if not (request.document and _is_wanted(QUICK_FIX, params.context.only)):
        return []
    span = request.span(params.range)
    shown = _near(request, span, session.publisher.dependents.marks(request.document))
    origins = {link.path for mark in shown for link in mark.related if link.path}
    reports = (session.folders.holding(path).workspace.check(path) for path in sorted(origins))
    fixes = {
        fix: mark
        for mark in _near(request, span, marks_in(request.path, filter(None, reports)))
        for fix in mark.fixes
        if is_current(fix, request.workspace.files)
    }
    return [
        types.CodeAction(
            fix.title,
            QUICK_FIX,
            diagnostics=[to_diagnostic(mark, request.path, request.documents)],
            edit=workspace_edit(request, fix.edits),
        )
        for fix, mark in fixes.items()
    ]


def _near(request: Request, span: Span, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Those at the cursor or, if there are none, those on its line."""
    found = [each for each in diagnostics if each.span.meets(span)]
    if not found and span.start == span.end:
        line = request.buffer.line_at(span.start)
        found = [each for each in diagnostics if each.span.meets(line)]
    return found[:_MOST_DIAGNOSTICS]


class _Actions:
    def __init__(self, session: Session, request: Request) -> None:
        self._supports = session.connection.capability
        self._builds = session.builds
        self._fetches = session.fetches
        self._request = request
        self._creates_files = creates_files(session.connection)
        analysis = request.workspace.analysis(request.path)
        assert analysis
        self._analysis = analysis

    def offered(self, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        request, only = self._request, params.context.only
        span = request.span(params.range)
        uri = params.text_document.uri
        commands = chain(stubs.offered(request, uri, span), self._generated_code(uri, span))
        report = request.workspace.check(request.path)
        near = _near(request, span, report.diagnostics if report else [])
        fetches = self._fetches.offered(request.path, near)
        is_automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        actions = self._signature_changes(span, near, only)
        # A fix beside a signature change may undo the author's edit, so none is preferred.
        may_prefer = not actions
        if _is_wanted(QUICK_FIX, only):
            actions += _as_actions(fetches, QUICK_FIX, only)
            actions += self._quick_fixes(near, may_prefer=may_prefer)
        if _is_wanted(REFACTOR, only):
            fixes = self._sound(request.features.refactorings(span))
            actions += [self._action(fix.title, REFACTOR, fix.edits) for fix in fixes]
        if _is_wanted(stubs.ACTION_KIND, only):
            actions += _as_actions(commands, stubs.ACTION_KIND, only)
        # It works through the whole file, which is too much for each move of the cursor.
        if _is_wanted(FIX_ALL, only) and (only or not is_automatic):
            actions += self._fix_all()
        return actions

    def _signature_changes(
        self, span: Span, near: list[Diagnostic], only: Iterable[str] | None
    ) -> list[types.CodeAction | types.Command]:
        request = self._request
        kind = QUICK_FIX if near and _is_wanted(QUICK_FIX, only) else REFACTOR
        if not _is_wanted(kind, only):
            return []
        commands = signature_change.offered(request, span)
        # VS Code sorts by kind and by diagnostics, and would list a bare command last.
        if not (only or self._supports("text_document.code_action.resolve_support")):
            return list(commands)
        shown = [to_diagnostic(each, request.path, request.documents) for each in near]
        return [types.CodeAction(each.title, kind, shown, command=each) for each in commands]

    def _generated_code(self, uri: str, span: Span) -> Iterator[types.Command]:
        """Stands in for the code lens, in a client such as Eglot that has none."""
        can_show = self._supports("window.show_document.support")
        if self._supports("text_document.code_lens") or not (can_show and file_path(uri)):
            return
        operator = self._request.features.operator_at(span)
        if operator and (job := self._builds.job(self._request.path)):
            job.look_around()
            if job.status.can_build:
                title = f"Show the generated code of `{operator.name}`"
                yield types.Command(title, SHOW_GENERATED, arguments=[uri, operator.name])

    def _quick_fixes(
        self, diagnostics: list[Diagnostic], *, may_prefer: bool
    ) -> list[types.CodeAction]:
        request = self._request
        repairs: list[tuple[Fix, Diagnostic, bool]] = []
        comments: list[tuple[Fix, Diagnostic, bool]] = []
        for found in diagnostics:
            fixes = self._sound([*found.fixes, *request.features.fixes(found)])
            fixes = [fix for fix in fixes if self._creates_files or not self._new_files(fix.edits)]
            # What is missing is more often yet to be written than misnamed.
            fixes.sort(key=lambda fix: not self._new_files(fix.edits))
            repairs += [(fix, found, fix.automatic and fix in found.fixes[:1]) for fix in fixes]
            comments += [
                (fix, found, False) for fix in self._sound(ignoring(found, self._analysis))
            ]
        marks_preferred = self._supports("text_document.code_action.is_preferred_support")
        actions: dict[Fix, types.CodeAction] = {}
        for fix, found, is_preferred in repairs + comments:
            if fix not in actions:
                actions[fix] = self._action(fix.title, QUICK_FIX, fix.edits)
                actions[fix].is_preferred = (
                    (is_preferred and may_prefer) if marks_preferred else None
                )
            shown = to_diagnostic(found, request.path, request.documents)
            actions[fix].diagnostics = [*(actions[fix].diagnostics or ()), shown]
        return list(actions.values())

    def _fix_all(self) -> Iterator[types.CodeAction]:
        request = self._request
        fixed = fix_all(request.workspace, request.path, unsafe=False)
        if fixed.applied:
            edits = edits_between(request.buffer.text, fixed.text)
            yield self._action("Apply all safe oplens fixes", FIX_ALL, edits)

    def _sound(self, fixes: Iterable[Fix]) -> list[Fix]:
        files = self._request.workspace.files
        return [fix for fix in fixes if is_sound(fix, self._analysis) and is_current(fix, files)]

    def _new_files(self, edits: Sequence[Edit]) -> dict[Path, str]:
        """A fix makes a file through one edit to a path that does not exist, and no other."""
        files = self._request.workspace.files
        return {path: text for _, text, path in edits if path and not files.exists(path)}

    def _action(self, title: str, kind: str, edits: Sequence[Edit]) -> types.CodeAction:
        if new := self._new_files(edits):
            action = types.CodeAction(title, kind, edit=file_creation(new))
            if self._supports("window.show_document.support"):
                first = next(iter(new)).as_uri()
                action.command = types.Command("Open", stubs.SHOW_STUB, arguments=[first])
            return action
        return types.CodeAction(title, kind, edit=workspace_edit(self._request, edits))


def _as_actions(
    commands: Iterable[types.Command], kind: str, only: Iterable[str] | None
) -> list[types.CodeAction | types.Command]:
    """Some clients misread a command inside an action, so it gets a kind only on demand."""
    return [types.CodeAction(each.title, kind, command=each) if only else each for each in commands]


def _is_wanted(kind: str, only: Iterable[str] | None) -> bool:
    prefixes = (getattr(each, "value", each) for each in only or [""])
    return any(not prefix or f"{kind}.".startswith(f"{prefix}.") for prefix in prefixes)

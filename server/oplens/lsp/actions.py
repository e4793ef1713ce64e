"""Code actions: quick fixes, ignore comments, fixing a whole file, refactorings and stubs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from lsprotocol import types

from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.edits import edits_between
from oplens.engine.fixing import fix_all, is_sound
from oplens.engine.suppression import ignoring
from oplens.lsp import stubs
from oplens.lsp.building.commands import SHOW_GENERATED
from oplens.lsp.diagnostics import to_diagnostic
from oplens.lsp.requests import Request
from oplens.lsp.session import Session
from oplens.lsp.uris import file_path
from oplens.lsp.workspace_edits import workspace_edit
from oplens_grammar.text import Span

QUICK_FIX = "quickfix"
REFACTOR = "refactor.rewrite"
FIX_ALL = "source.fixAll.oplens"

# A selection can hold thousands of findings, and no menu can.
_MOST_DIAGNOSTICS = 50


def register(session: Session) -> None:
    session.requests.handle(
        types.TEXT_DOCUMENT_CODE_ACTION,
        lambda request, params: _Actions(session, request).offered(params),
        types.CodeActionOptions(
            code_action_kinds=[QUICK_FIX, stubs.ACTION_KIND, REFACTOR, "source.fixAll", FIX_ALL]
        ),
    )


class _Actions:
    def __init__(self, session: Session, request: Request) -> None:
        self._supports = session.requests.capability
        self._builds = session.builds
        self._request = request
        edits = self._supports("workspace.workspace_edit")
        self._creates_files = bool(edits) and "create" in (edits.resource_operations or ())
        analysis = request.workspace.analysis(request.path)
        assert analysis
        self._analysis = analysis

    def offered(self, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        request, only = self._request, params.context.only
        span = request.span(params.range)
        uri = params.text_document.uri
        commands = chain(stubs.offered(request, uri, span), self._generated_code(uri, span))
        declared = self._supports("text_document.code_action")
        if declared and not declared.code_action_literal_support:
            return list(commands)
        report = request.workspace.check(request.path)
        diagnostics = report.diagnostics if report else []
        is_automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        actions: list[types.CodeAction | types.Command] = []
        if _is_wanted(QUICK_FIX, only):
            actions += self._quick_fixes(self._near(span, diagnostics))
        if _is_wanted(REFACTOR, only):
            fixes = self._sound(request.features.refactorings(span))
            actions += [self._action(fix.title, REFACTOR, fix.edits) for fix in fixes]
        # Some clients misread a command inside an action, so it gets a kind only on demand.
        if not only:
            actions += commands
        elif _is_wanted(stubs.ACTION_KIND, only):
            actions += [types.CodeAction(c.title, stubs.ACTION_KIND, command=c) for c in commands]
        # It works through the whole file, which is too much for each move of the cursor.
        if _is_wanted(FIX_ALL, only) and (only or not is_automatic):
            actions += self._fix_all()
        return actions

    def _generated_code(self, uri: str, span: Span) -> Iterator[types.Command]:
        """Stands in for the code lens, in a client such as Eglot that has none."""
        can_show = self._supports("window.show_document.support")
        if self._supports("text_document.code_lens") or not (can_show and file_path(uri)):
            return
        operator = next(iter(self._request.features.operators(span)), None)
        if operator and (job := self._builds.job(self._request.path)):
            job.look_around()
            if job.status.can_build:
                title = f"Show the generated code of `{operator.name}`"
                yield types.Command(title, SHOW_GENERATED, arguments=[uri, operator.name])

    def _near(self, span: Span, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Those at the cursor or, if there are none, those on its line."""
        found = [each for each in diagnostics if each.span.meets(span)]
        if not found and span.start == span.end:
            line = self._request.buffer.line_at(span.start)
            found = [each for each in diagnostics if each.span.meets(line)]
        return found[:_MOST_DIAGNOSTICS]

    def _quick_fixes(self, diagnostics: list[Diagnostic]) -> list[types.CodeAction]:
        request = self._request
        repairs: list[tuple[Fix, Diagnostic, bool]] = []
        comments: list[tuple[Fix, Diagnostic, bool]] = []
        for found in diagnostics:
            fixes = self._sound([*found.fixes, *request.features.fixes(found)])
            fixes = [fix for fix in fixes if self._creates_files or not self._new_files(fix.edits)]
            repairs += [(fix, found, fix.automatic and fix in found.fixes[:1]) for fix in fixes]
            comments += [
                (fix, found, False) for fix in self._sound(ignoring(found, self._analysis))
            ]
        marks_preferred = self._supports("text_document.code_action.is_preferred_support")
        actions: dict[Fix, types.CodeAction] = {}
        for fix, found, is_preferred in repairs + comments:
            if fix not in actions:
                title = fix.title if fix.safe else f"{fix.title} (unsafe)"
                actions[fix] = self._action(title, QUICK_FIX, fix.edits)
                actions[fix].is_preferred = is_preferred if marks_preferred else None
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
        return [fix for fix in fixes if is_sound(fix, self._analysis)]

    def _new_files(self, edits: Sequence[Edit]) -> list[Edit]:
        """A fix makes a file through one edit to a path that does not exist, and no other."""
        files = self._request.workspace.files
        return [edit for edit in edits if edit.path and not files.exists(edit.path)]

    def _action(self, title: str, kind: str, edits: Sequence[Edit]) -> types.CodeAction:
        if new := self._new_files(edits):
            return types.CodeAction(title, kind, edit=_creation(new))
        versioned = bool(self._supports("workspace.workspace_edit.document_changes"))
        return types.CodeAction(
            title, kind, edit=workspace_edit(self._request, edits, versioned=versioned)
        )


def _creation(new_files: Iterable[Edit]) -> types.WorkspaceEdit:
    top = types.Position(0, 0)
    # Without `ignoreIfExists`, Neovim empties a file that has appeared meanwhile.
    options = types.CreateFileOptions(overwrite=False, ignore_if_exists=True)
    texts = {edit.path.as_uri(): edit.text for edit in new_files if edit.path}
    insertions = [
        types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(uri, None),
            [types.TextEdit(types.Range(top, top), text)],
        )
        for uri, text in texts.items()
    ]
    creations = [types.CreateFile(uri, options=options) for uri in texts]
    return types.WorkspaceEdit(document_changes=[*creations, *insertions])


def _is_wanted(kind: str, only: Iterable[str] | None) -> bool:
    prefixes = (getattr(each, "value", each) for each in only or [""])
    return any(not prefix or f"{kind}.".startswith(f"{prefix}.") for prefix in prefixes)

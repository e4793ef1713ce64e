"""The commands that build and show generated code, and the code lenses that offer them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.errors import UserError
from oplens.lsp.building.job import Job
from oplens.lsp.long_answers import JsonList
from oplens.lsp.messages import pop_up
from oplens.lsp.ranges import LineIndex
from oplens.lsp.requests import Request
from oplens.lsp.uris import file_path
from oplens_grammar.text import Span

if TYPE_CHECKING:
    from oplens.lsp.session import Session

BUILD = "oplens.build"
CANCEL = "oplens.cancelBuild"
SHOW_GENERATED = "oplens.showGenerated"


def register(session: Session) -> None:
    commands = _Commands(session)

    # pygls sets attributes on its handlers, which a bound method does not allow.
    async def show_generated(*arguments: Any) -> list[str]:
        return await commands.show_generated(*arguments[:3])

    session.connection.command(BUILD)(lambda *arguments: commands.build(*arguments[:1]))
    session.connection.command(CANCEL)(lambda *arguments: commands.cancel(*arguments[:1]))
    session.connection.command(SHOW_GENERATED)(show_generated)
    session.handle(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, commands.cancel_progress)
    session.requests.handle(types.TEXT_DOCUMENT_CODE_LENS, commands.lenses, types.CodeLensOptions())


class _Commands:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._builds = session.builds

    def build(self, uri: object = None) -> None:
        try:
            for job in self._jobs(uri):
                job.build_now()
        except UserError as error:
            pop_up(self._session.connection, str(error))

    def cancel(self, uri: object = None) -> None:
        path = file_path(_checked(uri)) if uri is not None else None
        for job in self._builds:
            if uri is None or (path and job.reads(path)):
                job.cancel()

    def cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        for job in self._builds:
            if job.token == params.token:
                job.cancel()

    async def show_generated(
        self, uri: object = None, which: object = None, options: object = None
    ) -> list[str]:
        connection = self._session.connection
        try:
            operator = self._operator(_checked(uri), which)
            files = await self._jobs(uri)[0].files_of(operator)
        except UserError as error:
            pop_up(connection, str(error))
            return []
        uris = [path.as_uri() for path in files]
        is_wanted = not isinstance(options, dict) or options.get("show", True)
        if not (uris and is_wanted):
            return uris
        if self._session.requests.capability("window.show_document.support"):
            connection.window_show_document(types.ShowDocumentParams(uris[0], take_focus=True))
        else:
            message = f"oplens: the generated code is in {files[0]}"
            connection.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
        return uris

    def lenses(self, request: Request, _: object) -> JsonList | None:
        uri = request.document.uri if request.document else ""
        job = self._builds.job(request.path) if file_path(uri) else None
        if job is None:
            return None
        job.look_around()
        status = job.status
        if not status.has_lenses:
            return None
        top = [("Build", BUILD)]
        if status.state == "building" or not status.refreshes_lenses:
            top.append(("Cancel build", CANCEL))
        return JsonList(_lenses(request, uri, top))

    def _jobs(self, uri: object) -> list[Job]:
        """Without a URI, those of every open document."""
        self._session.refresh()
        uris = [each.uri for each in self._session.documents] if uri is None else [_checked(uri)]
        paths = filter(None, map(file_path, uris))
        if jobs := list(dict.fromkeys(job for path in paths for job in self._builds.fed_by(path))):
            return jobs
        raise UserError("nothing to build here; open a saved file that declares operators")

    def _operator(self, uri: str, which: Any) -> str:
        if isinstance(which, str):
            return which
        try:
            position = types.Position(int(which["line"]), int(which["character"]))
        except (KeyError, TypeError, ValueError):
            raise JsonRpcInvalidParams("Give an operator's name or a position") from None

        def name_at(request: Request) -> str | None:
            offset = request.offset(position)
            spans = Span(offset, offset), request.buffer.line_at(offset)
            return next(
                (each.name for at in spans for each in request.features.operators(at)), None
            )

        if name := self._session.requests.answer(uri, name_at):
            return name
        raise UserError("there is no operator at the cursor")


def _checked(uri: object) -> str:
    if not isinstance(uri, str):
        raise JsonRpcInvalidParams("The first argument must be a document's URI")
    return uri


def _lenses(request: Request, uri: str, top: list[tuple[str, str]]) -> Iterator[object]:
    text = request.buffer.text
    index = LineIndex(text, request.documents.encoding)

    def lens(span: Span, title: str, command: str, *more: str) -> object:
        action = {"title": title, "command": command, "arguments": [uri, *more]}
        return {"range": index.range(span), "command": action}

    for title, command in top:
        yield lens(Span(0, 0), title, command)
    for operator in request.features.operators(Span(0, len(text))):
        yield lens(operator.name_span, "Generated code", SHOW_GENERATED, operator.name)

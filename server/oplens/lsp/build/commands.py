"""The commands that build and show generated code, and the code lenses that offer them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.errors import UserError
from oplens.lsp.build.job import Job
from oplens.lsp.session import Session
from oplens.lsp.state.requests import Request
from oplens.lsp.wire.ranges import LineIndex, position_in
from oplens.lsp.wire.uris import file_path
from oplens_grammar.text import Span

BUILD = "oplens.build"
CANCEL = "oplens.cancelBuild"
SHOW_GENERATED = "oplens.showGenerated"
GENERATED_FILES = "oplens.generatedFiles"


def register(session: Session) -> None:
    commands = _Commands(session)
    session.connection.on_command(BUILD, lambda given: commands.build(*given[:1]))
    session.connection.on_command(CANCEL, lambda given: commands.cancel(*given[:1]))
    session.connection.on_command(SHOW_GENERATED, commands.show_generated)
    session.connection.on_command(
        GENERATED_FILES, lambda given: commands.generated_files(*given[:2])
    )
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
            self._session.connection.pop_up(str(error))

    def cancel(self, uri: object = None) -> None:
        path = file_path(_checked(uri)) if uri is not None else None
        for job in self._builds:
            if uri is None or (path and job.reads(path)):
                job.cancel()

    def cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        self._session.fetches.cancel(params.token)
        for job in self._builds:
            if job.token == params.token:
                job.cancel()

    async def show_generated(self, arguments: Sequence[object]) -> list[str]:
        uri, which, options = [*arguments, None, None, None][:3]
        connection = self._session.connection
        try:
            operator = self._operator(_checked(uri), which)
            job = self._jobs(uri)[0]
            files = await job.files_of(operator)
        except UserError as error:
            connection.pop_up(str(error))
            return []
        uris = [path.as_uri() for path in files]
        is_wanted = not isinstance(options, dict) or options.get("show", True)
        if uris and is_wanted:
            if plea := job.plea_to_save():
                connection.pop_up(plea)
            connection.show_file(files[0], "the generated code is in")
        return uris

    def generated_files(self, uri: object = None, which: object = None) -> object:
        """For a view that refreshes itself, so it runs nothing and shows nothing."""
        try:
            operator, job = self._operator(_checked(uri), which), self._jobs(uri)[0]
            uris = [path.as_uri() for path in job.existing_files_of(operator)]
        except UserError:
            return {"files": [], "current": False}
        return {"files": uris, "current": job.is_current(operator)}

    def lenses(self, request: Request, _: object) -> Iterator[object] | None:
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
        return _lenses(request, uri, top)

    def _jobs(self, uri: object) -> list[Job]:
        """Without a URI, those of every open document."""
        self._session.refresh()
        uris = [each.uri for each in self._session.documents] if uri is None else [_checked(uri)]
        paths = filter(None, map(file_path, uris))
        if jobs := list(dict.fromkeys(job for path in paths for job in self._builds.fed_by(path))):
            return jobs
        raise UserError("nothing to build here; open a saved file that declares operators")

    def _operator(self, uri: str, which: object) -> str:
        if isinstance(which, str):
            return which
        if (position := position_in(which)) is None:
            raise JsonRpcInvalidParams("Give an operator's name or a position")
        if found := self._session.requests.answer(uri, lambda each: each.operator_at(position)):
            return found.name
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

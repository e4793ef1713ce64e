"""The commands that give an operator's C++ stubs, as text or as a new file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.errors import UserError
from oplens.engine.features import Stub
from oplens.lsp.requests import Request
from oplens.lsp.session import Session
from oplens.lsp.uris import file_path
from oplens_grammar.text import Span

STUB = "oplens.stub"
CREATE_STUB = "oplens.createStubFile"
ACTION_KIND = "refactor"


def register(session: Session) -> None:
    commands = _Commands(session)
    session.connection.command(STUB)(lambda *arguments: commands.text(arguments))
    session.connection.command(CREATE_STUB)(lambda *arguments: commands.create(arguments))


def offered(request: Request, uri: str, span: Span) -> Iterator[types.Command]:
    """A code action that is a command, so that nothing is worked out until it is chosen."""
    symbol = next(iter(request.features.operators(span)), None)
    if symbol and request.features.has_stubs and file_path(uri):
        title = f"Write the C++ stubs of `{symbol.name}` to a new file"
        yield types.Command(title, CREATE_STUB, arguments=[uri, symbol.name + symbol.detail])


class _Commands:
    def __init__(self, session: Session) -> None:
        self._connection = session.connection
        self._documents = session.documents
        self._requests = session.requests
        # A client may keep a created file in a buffer that we never hear of until it is saved.
        self._created: set[Path] = set()

    def text(self, arguments: Sequence[object]) -> dict[str, str] | None:
        stub = self._stub(*_parsed(arguments))
        return {"fileName": stub.file_name, "text": stub.text} if stub else None

    def create(self, arguments: Sequence[object]) -> None:
        uri, operator = _parsed(arguments)
        stub, source = self._stub(uri, operator), file_path(uri)
        if stub is None:
            return
        if not stub.file_name:
            reasons = " ".join(line.lstrip("/ ") for line in stub.text.splitlines())
            self._say(f"There is no C++ to define. {reasons}", types.MessageType.Info)
        elif source is None:
            self._say("Save this file first: the stubs go beside it")
        elif self._client_creates_files():
            self._create_in_client(self._free_path(source.with_name(stub.file_name)), stub.text)
        else:
            self._create_on_disk(self._free_path(source.with_name(stub.file_name)), stub.text)

    def _stub(self, uri: str, operator: str | types.Position) -> Stub | None:
        """None after telling the user why there is none."""

        def work(request: Request) -> Stub | str:
            try:
                return _stub_in(request, operator)
            except UserError as error:
                return str(error)

        if self._documents.get(uri) is None and (path := file_path(uri)):
            answer = self._requests.answer_for(path, work)
        else:
            answer = self._requests.answer(uri, work)
        if isinstance(answer, Stub):
            return answer
        self._say(f"No stubs: {answer or 'this file cannot be read as operator YAML'}")
        return None

    def _client_creates_files(self) -> bool:
        supports = self._requests.capability
        operations = supports("workspace.workspace_edit.resource_operations") or ()
        return bool(supports("workspace.apply_edit")) and "create" in operations

    def _free_path(self, wanted: Path) -> Path:
        taken = self._created | {document.path for document in self._documents}
        paths = (wanted.with_stem(f"{wanted.stem}{n}") if n > 1 else wanted for n in count(1))
        return next(path for path in paths if path not in taken and not os.path.lexists(path))

    def _create_in_client(self, path: Path, text: str) -> None:
        uri, top = path.as_uri(), types.Position(0, 0)
        # Without `ignoreIfExists`, Neovim empties a file that has appeared meanwhile.
        options = types.CreateFileOptions(overwrite=False, ignore_if_exists=True)
        insertion = types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(uri, None),
            [types.TextEdit(types.Range(top, top), text)],
        )
        edit = types.WorkspaceEdit(
            document_changes=[types.CreateFile(uri, options=options), insertion]
        )

        def answered(result: types.ApplyWorkspaceEditResult) -> None:
            if result.applied:
                self._show(path)
            else:
                self._created.discard(path)
                self._say(f"Cannot create {path}: {result.failure_reason or 'the editor declined'}")

        self._created.add(path)
        params = types.ApplyWorkspaceEditParams(edit, f"Create {path.name}")
        self._connection.workspace_apply_edit(params, answered)

    def _create_on_disk(self, path: Path, text: str) -> None:
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            self._say(f"Cannot create {path}: {error.strerror}")
        else:
            self._show(path)

    def _show(self, path: Path) -> None:
        if self._requests.capability("window.show_document.support"):
            params = types.ShowDocumentParams(path.as_uri(), take_focus=True)
            self._connection.window_show_document(params)
        else:
            self._say(f"The stubs are in {path}", types.MessageType.Info)

    def _say(self, text: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        self._connection.window_show_message(types.ShowMessageParams(kind, f"oplens: {text}"))


def _parsed(arguments: Sequence[object]) -> tuple[str, str | types.Position]:
    match arguments:
        case [str(uri), str(name)]:
            return uri, name
        case [str(uri), {"line": int(line), "character": int(character)}] if all(
            0 <= number < 2**31 for number in (line, character)
        ):
            return uri, types.Position(line, character)
    raise JsonRpcInvalidParams("Expected a URI, then an operator's name or a position")


def _stub_in(request: Request, operator: str | types.Position) -> Stub:
    if isinstance(operator, types.Position):
        line = request.buffer.line_at(offset := request.offset(operator))
        spans = (Span(offset, offset), line)
        symbol = next((each for span in spans for each in request.features.operators(span)), None)
        if symbol is None:
            raise UserError("there is no operator at the cursor")
        operator = symbol.name + symbol.detail
    if stub := request.features.stub(operator):
        return stub
    raise UserError(f"no operator `{operator}`")

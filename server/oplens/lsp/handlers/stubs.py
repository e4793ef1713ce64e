"""The commands that give an operator's C++ stubs: as text, as edits, or as a new file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import fitted
from oplens.engine.edit.stubs import addition_edits, existing, free_path, relative
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Stub
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.sources.index import CppIndex
from oplens.lsp.handlers.edit_commands import apply_edit
from oplens.lsp.session import Session
from oplens.lsp.state.requests import Request
from oplens.lsp.wire.ranges import position_in, to_offset, to_range
from oplens.lsp.wire.uris import file_path, stand_in_path
from oplens.lsp.wire.workspace_edits import creates_files, file_creation, workspace_edit
from oplens_codegen.insertion import insertions
from oplens_codegen.stubs import Definition
from oplens_grammar.cpp.scanner import scan
from oplens_grammar.text import Buffer, Span

STUB = "oplens.stub"
STUB_EDITS = "oplens.stubEdits"
CREATE_STUB = "oplens.createStubFile"
SHOW_STUB = "oplens.showStubFile"
ACTION_KIND = "refactor"


def register(session: Session) -> None:
    commands = _Commands(session)
    session.connection.on_command(STUB, commands.text)
    session.connection.on_command(STUB_EDITS, commands.edits)
    session.connection.on_command(CREATE_STUB, commands.create)
    session.connection.on_command(SHOW_STUB, commands.show)


def offered(request: Request, uri: str, span: Span) -> Iterator[types.Command]:
    """A code action that is a command, so that the C++ is searched only once it is chosen."""
    symbol = request.features.operator_at(span)
    if symbol and file_path(uri):
        name = symbol.name + symbol.detail
        with suppress(UserError):
            if (stub := request.features.stub(name)) and (stub.file_name or stub.additions):
                where = "" if stub.additions else " to a new file"
                title = f"Write the C++ stubs of `{symbol.name}`{where}"
                yield types.Command(title, CREATE_STUB, arguments=[uri, name])


class _Asked(NamedTuple):
    stub: Stub
    request: Request

    @property
    def yaml(self) -> Path:
        return self.request.path

    @property
    def workspace(self) -> Host:
        return self.request.workspace

    def defined(self, index: CppIndex | None = None) -> list[tuple[Definition, Location]]:
        """What exists already, in that index or else in the stub's own sources."""
        index = index or self.workspace.sources.index(self.stub.roots)
        return list(existing(self.stub, index, self.yaml, self.workspace.files))


class _Commands:
    def __init__(self, session: Session) -> None:
        self._connection = session.connection
        self._documents = session.documents
        self._requests = session.requests
        self._sources = session.sources
        # A client may keep a created file in a buffer that we never hear of until it is saved.
        self._created: set[Path] = set()

    def text(self, arguments: Sequence[object]) -> dict[str, str] | None:
        asked = self._asked(*_parsed(arguments))
        return {"fileName": asked.stub.file_name, "text": asked.stub.text} if asked else None

    async def edits(self, arguments: Sequence[object]) -> list[types.TextEdit]:
        uri, buffer, position = _target(arguments[2:])
        asked = await self._asked_when_indexed(*_parsed(arguments[:2]))
        if asked is None:
            return []
        path = file_path(uri) or stand_in_path(uri, asked.yaml.parent)
        asked = self._part_for(path, asked)
        # The client's text of this file may be newer than the one that is indexed.
        elsewhere = [(each, place) for each, place in asked.defined() if place.path != path]
        with asked.workspace.files.standing_in({path: buffer}):
            own = CppIndex.built({str(path): scan(buffer.text)})
            stub = self._missing(asked, dict(elsewhere + asked.defined(own)))
        if stub is None:
            return []
        encoding = self._documents.encoding
        found = insertions(stub.source, buffer.text, to_offset(buffer, position, encoding))
        edits = (fitted(Edit(Span(at, at), text), buffer.text) for at, text in found)
        return [types.TextEdit(to_range(buffer, each.span, encoding), each.text) for each in edits]

    async def create(self, arguments: Sequence[object]) -> None:
        uri, operator = _parsed(arguments)
        asked = await self._asked_when_indexed(uri, operator)
        if asked and asked.stub.additions:
            self._add_to_files(asked)
            if not asked.stub.file_name:
                return
        stub = self._missing(asked, dict(asked.defined())) if asked else None
        if stub is None:
            return
        if (yaml := file_path(uri)) is None:
            self._say("Save this file first: the stubs go beside it")
        elif self._connection.capability("workspace.apply_edit") and creates_files(
            self._connection
        ):
            self._create_in_client(self._free_path(stub.path_from(yaml)), stub.source.text)
        else:
            self._create_on_disk(self._free_path(stub.path_from(yaml)), stub.source.text)

    def show(self, arguments: Sequence[object]) -> None:
        match arguments:
            case [str(uri)] if path := file_path(uri):
                self._show(path)
            case _:
                raise JsonRpcInvalidParams("Expected a file's URI")

    async def _asked_when_indexed(self, uri: str, operator: str | types.Position) -> _Asked | None:
        """Asks twice: the first answer names the sources, and a stub may depend on them."""
        asked = self._asked(uri, operator)
        if asked is None:
            return None
        self._sources.index(asked.stub.roots)
        await self._sources.catch_up()
        return self._asked(uri, operator)

    def _asked(self, uri: str, operator: str | types.Position) -> _Asked | None:
        """None after telling the user why there is no stub."""
        target = uri if self._documents.get(uri) else file_path(uri) or uri
        try:
            if asked := self._requests.answer(target, partial(_stub_in, operator), may_refuse=True):
                return asked
            reason = "this file cannot be read as operator YAML"
        except UserError as error:
            reason = str(error)
        self._say(f"No stubs: {reason}")
        return None

    def _missing(self, asked: _Asked, found: dict[Definition, Location]) -> Stub | None:
        """The part that is yet to be written, if any. Tells the user where the rest is."""
        stub, files = asked.stub, asked.workspace.files
        if not stub.file_name:
            reasons = " ".join(stub.source.notes)
            self._say(f"There is no C++ to define. {reasons}", types.MessageType.Info)
            return None
        missing = [each for each in stub.source.definitions if each not in found]
        if found:
            places = ", ".join(
                f"`{definition.name}` in {relative(path, asked.yaml.parent)}:"
                f"{files.buffer(path).line_number(span.start)}"
                for definition, (path, span) in found.items()
            )
            lead = "Left out, as defined already" if missing else "Every kernel is defined already"
            self._say(f"{lead}: {places}", types.MessageType.Info)
        return stub._replace(source=stub.source._replace(definitions=missing)) if missing else None

    def _part_for(self, path: Path, asked: _Asked) -> _Asked:
        """The addition to that file, or else what has no file yet. Tells of the other additions."""
        stub = asked.stub
        if others := [each.path for each in stub.additions if each.path != path]:
            self._say(f"Other stubs belong in {_names(others)}", types.MessageType.Info)
        for each in stub.additions:
            if each.path == path:
                return asked._replace(stub=Stub(path.name, each.source, roots=stub.roots))
        return asked

    def _add_to_files(self, asked: _Asked) -> None:
        names = _names([each.path for each in asked.stub.additions])
        if not self._connection.capability("workspace.apply_edit"):
            self._say(f"This editor takes no edits, so the stubs for {names} are left out")
            return
        try:
            edit = workspace_edit(asked.request, addition_edits(asked.stub, asked.workspace.files))
        except UserError as error:
            self._say(f"No stubs in {names}: {error}")
            return
        tell = partial(self._say, f"Added stubs to {names}", types.MessageType.Info)
        apply_edit(self._connection, edit, f"Add stubs to {names}", tell)

    def _free_path(self, wanted: Path) -> Path:
        taken = self._created | {document.path for document in self._documents}
        return free_path(wanted, lambda path: path in taken or os.path.lexists(path))

    def _create_in_client(self, path: Path, text: str) -> None:
        def answered(result: types.ApplyWorkspaceEditResult) -> None:
            if result.applied:
                self._show(path)
            else:
                self._created.discard(path)
                self._say(f"Cannot create {path}: {result.failure_reason or 'the editor declined'}")

        self._created.add(path)
        params = types.ApplyWorkspaceEditParams(file_creation({path: text}), f"Create {path.name}")
        self._connection.workspace_apply_edit(params, answered)

    def _create_on_disk(self, path: Path, text: str) -> None:
        try:
            file = path.open("x", encoding="utf-8")
            try:
                with file:
                    file.write(text)
            except OSError:
                path.unlink()
                raise
        except OSError as error:
            self._say(f"Cannot create {path}: {error.strerror}")
        else:
            self._show(path)

    def _show(self, path: Path) -> None:
        self._connection.show_file(path, "The stubs are in")

    def _say(self, text: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        self._connection.pop_up(text, kind)


def _names(paths: Sequence[Path]) -> str:
    return " and ".join(f"{each.parent.name}/{each.name}" for each in paths)


def _parsed(arguments: Sequence[object]) -> tuple[str, str | types.Position]:
    match arguments:
        case [str(uri), str(name)]:
            return uri, name
        case [str(uri), where] if position := position_in(where):
            return uri, position
    raise JsonRpcInvalidParams("Expected a URI, then an operator's name or a position")


def _target(arguments: Sequence[object]) -> tuple[str, Buffer, types.Position]:
    match arguments:
        case [{"uri": str(uri), "text": str(text), "position": at}] if position := position_in(at):
            return uri, Buffer(text), position
    raise JsonRpcInvalidParams("Expected the C++ file's `uri`, `text` and `position` last")


def _stub_in(operator: str | types.Position, request: Request) -> _Asked:
    if isinstance(operator, types.Position):
        symbol = request.operator_at(operator)
        if symbol is None:
            raise UserError("there is no operator at the cursor")
        operator = symbol.name + symbol.detail
    if stub := request.features.stub(operator):
        return _Asked(stub, request)
    raise UserError(f"no operator `{operator}`")

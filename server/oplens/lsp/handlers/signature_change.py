"""Change signature. The action is a command, so that the C++ is searched only once it is chosen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.edit.left import MOST_PLACES_NAMED, line_suffix, summary
from oplens.engine.errors import UserError
from oplens.engine.ide.features import SignatureChange
from oplens.lsp.handlers.edit_commands import apply_edit
from oplens.lsp.session import Session
from oplens.lsp.state.requests import Request
from oplens.lsp.wire.workspace_edits import workspace_edit
from oplens_grammar.text import Span

CHANGE_SIGNATURE = "oplens.changeSignature"


def register(session: Session) -> None:
    session.connection.on_command(CHANGE_SIGNATURE, partial(_execute, session))


def offered(request: Request, span: Span) -> Iterator[types.Command]:
    document = request.document
    if document and request.client.capability("workspace.apply_edit"):
        for change in request.features.signature_changes(span):
            arguments = [document.uri, document.version, span.start, change.title]
            yield types.Command(change.title, CHANGE_SIGNATURE, arguments=arguments)


async def _execute(session: Session, arguments: Sequence[object]) -> None:
    match arguments:
        case [str(uri), int(version), int(offset), str(title)]:
            pass
        case _:
            raise JsonRpcInvalidParams("Expected the arguments that came with the code action")

    def find(request: Request) -> SignatureChange | None:
        is_current = request.document and request.document.version == version
        if not (is_current and 0 <= offset <= len(request.buffer.text)):
            return None
        changes = request.features.signature_changes(Span(offset, offset))
        return next((each for each in changes if each.title == title), None)

    def carry_out(request: Request) -> bool:
        change = find(request)
        return change is not None and _carry_out(request, change)

    # Edits to a closed file carry no version, so they must fit what is on disk now.
    session.refresh()
    try:
        if chosen := session.requests.answer(uri, find):
            session.sources.index(chosen.roots)
            await session.sources.catch_up()
        if not (chosen and session.requests.answer(uri, carry_out, may_refuse=True)):
            raise UserError("the file has changed since this was offered; ask for it again")
    except UserError as error:
        session.connection.pop_up(f"Cannot change the signature: {error}")


def _carry_out(request: Request, change: SignatureChange) -> bool:
    edits, left = change.carry_out()
    client, files = request.client, request.workspace.files
    message = summary("Left to you", left, files, edits)
    listing = [f"{at.path}{line_suffix(at, files, edits)}: {reason}" for at, reason in left]

    def tell() -> None:
        if len(left) > MOST_PLACES_NAMED:
            client.log("\n".join(listing), types.MessageType.Info)
            client.pop_up(f"{message} The server's log lists all.", types.MessageType.Warning)
        elif left:
            client.pop_up(message, types.MessageType.Warning)
        elif not edits:
            client.pop_up("Everything has this signature already", types.MessageType.Info)

    if edits:
        apply_edit(client, workspace_edit(request, edits), change.title, tell)
    else:
        tell()
    return True

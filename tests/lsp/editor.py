"""An editor for tests: pytest-lsp's client, driving a real `oplens server` process."""

import asyncio
import re
import sys
import warnings
from dataclasses import dataclass

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound
from pygls.protocol import default_converter
from pytest_lsp import LanguageClient, LspSpecificationWarning
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

from tests.lsp.text_model import lines_of, position_of, width

SERVER = [sys.executable, "-m", "oplens", "server"]
TIMEOUT = 60


def capabilities(
    *, encoding=None, related=True, watch=False, relative=True, pull=False, builds=False
):
    return types.ClientCapabilities(
        window=types.WindowClientCapabilities(
            work_done_progress=builds, show_document=types.ShowDocumentClientCapabilities(builds)
        ),
        experimental={"oplensStatus": True} if builds else None,
        general=types.GeneralClientCapabilities(position_encodings=encoding and [encoding]),
        text_document=types.TextDocumentClientCapabilities(
            publish_diagnostics=types.PublishDiagnosticsClientCapabilities(
                related_information=related, version_support=True
            ),
            code_action=types.CodeActionClientCapabilities(
                code_action_literal_support=types.ClientCodeActionLiteralOptions(
                    types.ClientCodeActionKindOptions([])
                )
            ),
            rename=types.RenameClientCapabilities(prepare_support=True),
        ),
        workspace=types.WorkspaceClientCapabilities(
            configuration=pull,
            workspace_folders=True,
            did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(watch, relative),
        ),
    )


def offset_of(text, line, column, encoding):
    start = sum(map(len, re.findall(r"[^\r\n]*(?:\r\n|\r|\n)", text)[:line]))
    content = lines_of(text)[line]
    return start + [width(content[:n], encoding) for n in range(len(content) + 1)].index(column)


def folder(path):
    return types.WorkspaceFolder(path.as_uri(), path.name)


async def until(condition):
    async def poll():
        while not condition():
            await asyncio.sleep(0.01)

    await asyncio.wait_for(poll(), TIMEOUT)


class Editor:
    def __init__(self, features=None):
        """`features` replaces the client's handlers, by method."""
        self.client = LanguageClient(converter_factory=default_converter)
        self.published = []
        self.registrations = {}
        self.encoding = None
        self.offers = None
        self.statuses = []
        self._opened = 0

        def publish(params):
            self.published.append(params)
            self.client.diagnostics[params.uri] = list(params.diagnostics)

        def register(params):
            self.registrations.update((each.id, each) for each in params.registrations)

        def unregister(params):
            for each in params.unregisterations:
                del self.registrations[each.id]

        own = {
            "oplens/status": lambda params: self.statuses.append(params),
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: publish,
            types.CLIENT_REGISTER_CAPABILITY: register,
            types.CLIENT_UNREGISTER_CAPABILITY: unregister,
        }
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | own | (features or {}))

    async def start(self, folders, client_capabilities, options):
        await self.client.start_io(*SERVER)
        params = types.InitializeParams(
            capabilities=client_capabilities,
            workspace_folders=[folder(path) for path in folders],
            initialization_options=options,
        )
        result = await asyncio.wait_for(self.client.initialize_session(params), TIMEOUT)
        self.offers = result.capabilities
        self.encoding = result.capabilities.position_encoding

    async def stop(self):
        if self.client.stopped:
            return
        await asyncio.wait_for(self.client.shutdown_session(), TIMEOUT)
        await self.client.stop()

    async def ask(self, method, params):
        """pytest-lsp warns of an answer that the client's capabilities do not allow."""
        with warnings.catch_warnings():
            warnings.simplefilter("error", LspSpecificationWarning)
            return await asyncio.wait_for(
                self.client.protocol.send_request_async(method, params), TIMEOUT
            )

    async def command(self, name, *arguments):
        params = types.ExecuteCommandParams(name, list(arguments))
        return await self.ask(types.WORKSPACE_EXECUTE_COMMAND, params)

    async def built(self):
        """The status once no build is under way."""
        await self.settle()
        await until(lambda: self.statuses and self.statuses[-1].state != "building")
        await self.settle()
        return self.statuses[-1]

    async def settle(self):
        """Returns when the server has nothing left to say, without sleeping.

        It does one step of checking between two rounds of messages, and a document takes at most
        two checks (the second after a link was found). The rest is for its own requests.
        """
        for _ in range(2 * self._opened + 5):
            with pytest.raises(JsonRpcMethodNotFound):
                request = self.client.protocol.send_request_async("test/unknown", {})
                await asyncio.wait_for(request, TIMEOUT)

    async def open(self, where, text=None):
        """`where` is a path or a URI. The text is the file's unless given."""
        uri = where if isinstance(where, str) else where.as_uri()
        text = where.read_bytes().decode() if text is None else text
        self._opened += 1
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "yaml", 1, text))
        )
        await self.settle()
        return Tab(self, uri, text)

    async def file_changed(self, path):
        event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        await self.settle()

    async def configure(self, settings=None):
        params = types.DidChangeConfigurationParams(settings)
        self.client.workspace_did_change_configuration(params)
        await self.settle()

    async def change_folders(self, added=(), removed=()):
        event = types.WorkspaceFoldersChangeEvent([*map(folder, added)], [*map(folder, removed)])
        params = types.DidChangeWorkspaceFoldersParams(event)
        self.client.workspace_did_change_workspace_folders(params)
        await self.settle()

    @property
    def pop_ups(self):
        return [params.message for params in self.client.messages]

    @property
    def globs(self):
        return [
            watcher["globPattern"]
            for registration in self.registrations.values()
            for watcher in registration.register_options["watchers"]
        ]


@dataclass
class Tab:
    """An open document."""

    editor: Editor
    uri: str
    text: str
    version: int = 1

    @property
    def diagnostics(self):
        """None if nothing was ever published."""
        return self.editor.client.diagnostics.get(self.uri)

    @property
    def identifier(self):
        return types.TextDocumentIdentifier(self.uri)

    def position(self, offset):
        return types.Position(*position_of(self.text, offset, self.editor.encoding))

    def range(self, start, end):
        return types.Range(self.position(start), self.position(end))

    def range_of(self, word):
        start = self.text.index(word)
        return self.range(start, start + len(word))

    def splice(self, start, end, new):
        """Edits the text, and returns the change for `send`."""
        change = types.TextDocumentContentChangePartial(self.range(start, end), new)
        self.text = self.text[:start] + new + self.text[end:]
        return change

    def send(self, *changes):
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        self.editor.client.text_document_did_change(
            types.DidChangeTextDocumentParams(document, changes)
        )

    def offset(self, position):
        return offset_of(self.text, position.line, position.character, self.editor.encoding)

    def text_in(self, where):
        return self.text[self.offset(where.start) : self.offset(where.end)]

    def at(self, marked):
        """The position of the `|` in `marked`, a piece of the text."""
        before, _, after = marked.partition("|")
        return self.position(self.text.index(before + after) + len(before))

    async def ask(self, method, **params):
        """Sends a request about this document."""
        made = types.METHOD_TO_TYPES[method][2](text_document=self.identifier, **params)
        return await self.editor.ask(method, made)

    async def replace(self, old, new):
        start = self.text.index(old)
        self.send(self.splice(start, start + len(old), new))
        await self.editor.settle()

    async def rewrite(self, text):
        self.text = text
        self.send(types.TextDocumentContentChangeWholeDocument(text))
        await self.editor.settle()

    async def save(self):
        self.editor.client.text_document_did_save(types.DidSaveTextDocumentParams(self.identifier))
        await self.editor.settle()

    async def close(self):
        params = types.DidCloseTextDocumentParams(self.identifier)
        self.editor.client.text_document_did_close(params)
        await self.editor.settle()

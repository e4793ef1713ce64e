"""Clients that are older or newer than the server, or that die without a word."""

import json
import os
import runpy
import subprocess
import sys
import typing
from contextlib import ExitStack
from enum import EnumMeta
from types import SimpleNamespace

import attrs
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.lsp.wire import client_process, open_enums
from tests.lsp.clients import LITERALS, client
from tests.lsp.editor import SERVER, TIMEOUT
from tests.lsp.samples import CLEAN, MISSPELT
from tests.lsp.test_actions import actions, edited
from tests.lsp.test_wire import EXIT, OPEN, SHUTDOWN, URI, change, errors, message, talk

DOCUMENT = {"textDocument": {"uri": URI}}


def enumeration_in(annotation):
    """The enumeration, and whether the annotation is of a list of it."""
    if isinstance(annotation, EnumMeta):
        return annotation, False
    for argument in typing.get_args(annotation):
        if found := enumeration_in(argument):
            return found[0], found[1] or typing.get_origin(annotation) is not typing.Union
    return None


def test_each_field_that_holds_an_enumeration_keeps_an_unknown_value():
    converter = open_enums.converter()
    classes = [each for each in types.ALL_TYPES_MAP.values() if isinstance(each, type)]
    annotations = {
        field.type for each in filter(attrs.has, classes) for field in attrs.fields(each)
    }
    cases = [(each, *found) for each in annotations if (found := enumeration_in(each))]
    assert len(cases) > 40
    for annotation, enumeration, is_list in cases:
        value = "newer" if issubclass(enumeration, str) else 99
        value = [value] if is_list else value
        kept = converter.unstructure(converter.structure(value, annotation), annotation)
        assert json.dumps(kept) == json.dumps(value), annotation


def test_a_session_with_unknown_values_of_enumerations():
    said = {
        "general": {"positionEncodings": ["utf-7"]},
        "workspace": {
            "workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"},
            "symbol": {"symbolKind": {"valueSet": [1, 27]}, "tagSupport": {"valueSet": [2]}},
        },
        "textDocument": {
            "publishDiagnostics": {"tagSupport": {"valueSet": [3]}},
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
            "rename": {"prepareSupportDefaultBehavior": 2},
            "codeAction": LITERALS,
        },
    }
    word = {"line": 0, "character": 9}
    line = {"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}}
    foreign = {"range": line, "message": "another tool's", "severity": 5, "tags": [3]}
    context = {"diagnostics": [foreign], "triggerKind": 3, "only": ["quickfix", "newer"]}
    completion = DOCUMENT | {"position": word, "context": {"triggerKind": 4}}
    item = {"label": "glow", "kind": 26, "tags": [2], "insertTextFormat": 3, "insertTextMode": 3}
    _, replies = talk(
        message("initialize", {"capabilities": said, "trace": "compact"}, id="start"),
        OPEN,
        message("textDocument/hover", DOCUMENT | {"position": word}, id="hover"),
        change(2, text=MISSPELT),
        message("$/setTrace", {"value": "compact"}),
        message("workspace/didChangeWatchedFiles", {"changes": [{"uri": URI, "type": 4}]}),
        message(
            "textDocument/codeAction", DOCUMENT | {"range": line, "context": context}, id="fix"
        ),
        message("textDocument/completion", completion, id="complete"),
        message("completionItem/resolve", item, id="resolve"),
        message("completionItem/resolve", item | {"tags": [{}]}, id="malformed"),
        SHUTDOWN,
        EXIT,
    )
    assert errors(replies) == [("malformed", -32602)]
    assert [each for each in replies if each.get("method") == "window/logMessage"] == []
    results = {each["id"]: each["result"] for each in replies if "result" in each}
    assert results["hover"]["contents"]["kind"] == "markdown"
    assert "method" in results["fix"][0]["title"]
    assert results["resolve"] == item


async def without_literals(start, native, *, applies=True, edits=None, **declared):
    """Also returns the edits that the client is asked to apply."""
    asked = []

    def apply(params):
        asked.append(params.edit)
        return types.ApplyWorkspaceEditResult(applies, "read-only")

    supports = client(**declared)
    supports.workspace = types.WorkspaceClientCapabilities(apply_edit=True, workspace_edit=edits)
    editor = await start(client=supports, features={types.WORKSPACE_APPLY_EDIT: apply})
    return editor, await editor.open(native, MISSPELT), asked


@pytest.mark.parametrize("declared", [{}, {"codeAction": {}}], ids=["silent", "no literals"])
async def test_a_fix_as_a_command(start, native, declared):
    editor, tab, asked = await without_literals(start, native, **declared)
    assert editor.offers.code_action_provider is True
    for only in ([], ["quickfix"]):
        offered = await actions(tab, "mehtod", *only)
        assert {type(each) for each in offered} == {types.Command}
    await editor.command(offered[0].command, *offered[0].arguments)
    await editor.settle()
    (edit,) = asked
    assert edited(tab, edit.changes[tab.uri]) == MISSPELT.replace("mehtod", "method")
    assert editor.pop_ups == []


async def test_a_command_keeps_the_versions_of_its_edit(start, native):
    versioned = types.WorkspaceEditClientCapabilities(document_changes=True)
    editor, tab, asked = await without_literals(start, native, edits=versioned)
    fix, *_ = await actions(tab, "mehtod")
    await editor.command(fix.command, *fix.arguments)
    await editor.settle()
    (changed,) = asked[0].document_changes
    assert changed.text_document.version == tab.version
    assert edited(tab, changed.edits) == MISSPELT.replace("mehtod", "method")


async def test_a_command_that_is_declined_outdated_or_malformed(start, native):
    editor, tab, asked = await without_literals(start, native, applies=False)
    fix, *_ = await actions(tab, "mehtod")
    await editor.command(fix.command, *fix.arguments)
    await tab.rewrite(CLEAN)
    await editor.command(fix.command, *fix.arguments)
    declined, outdated = editor.pop_ups
    assert (len(asked), "read-only" in declined, "has changed" in outdated) == (1, True, True)
    with pytest.raises(JsonRpcInvalidParams):
        await editor.command(fix.command, tab.uri)


async def test_a_client_that_cannot_apply_edits_is_offered_none(start, native):
    editor = await start(client=client())
    offered = await actions(await editor.open(native, CLEAN), "glow")
    assert [each.command for each in offered] == ["oplens.createStubFile"]
    assert editor.offers.rename_provider is True


async def test_each_command_reaches_its_handler(editor):
    """pygls looks at a handler before it calls it, in ways that differ between Pythons."""
    for name in editor.offers.execute_command_provider.commands:
        try:
            await editor.command(name, 5)
        except JsonRpcInvalidParams as error:
            assert "uri" in error.message.lower() or "code action" in error.message, name


def serving(pid):
    """A server that has answered `initialize`, and whose input stays open."""
    server = subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    server.stdin.write(message("initialize", {"capabilities": {}, "processId": pid}, id=1))
    server.stdin.flush()
    assert server.stdout.readline().startswith(b"Content-Length")
    return server


@pytest.mark.parametrize("is_reaped", [True, False] if sys.platform == "linux" else [True])
def test_the_server_ends_with_its_client(is_reaped):
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor,
        serving(editor.pid) as server,
    ):
        editor.kill()
        if is_reaped:
            editor.wait()
        assert server.wait(TIMEOUT) == 1


def test_the_server_stays_for_a_client_that_runs_or_cannot_be_seen():
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(pid)) for pid in (None, -1, 2**31 - 1, os.getpid())]
        with pytest.raises(subprocess.TimeoutExpired):
            servers[-1].wait(1.5)  # Longer than it takes to look again.
        for server in servers:
            server.communicate(SHUTDOWN + EXIT, TIMEOUT)
        assert [server.returncode for server in servers] == [0] * 4


def test_on_windows_the_client_is_never_signalled(monkeypatch):
    waits, closed = {1: 258, 2: 0}, []

    def open_process(access, inherits, pid):
        if pid not in waits:
            raise PermissionError if pid == 3 else OSError
        return pid

    api = SimpleNamespace(
        SYNCHRONIZE=0x100000,
        WAIT_TIMEOUT=258,
        OpenProcess=open_process,
        WaitForSingleObject=lambda handle, timeout: waits[handle],
        CloseHandle=closed.append,
    )
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "_winapi", api)
        patch.setattr(sys, "platform", "win32")
        patch.delattr(os, "kill")
        is_running = runpy.run_path(client_process.__file__)["_is_running"]
        found = [is_running(pid) for pid in (1, 2, 3, 4)]
    assert (found, closed) == ([True, False, True, False], [1, 2])

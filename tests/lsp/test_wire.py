"""What no well-behaved client can send, written straight to the server's standard input."""

import json
import re
import subprocess

import pytest

from tests.lsp.editor import SERVER, TIMEOUT
from tests.lsp.samples import CLEAN, MISSPELT

URI = "untitled:ops"


def frame(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def message(method, params=None, **more):
    return frame(json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode())


def change(version, **content):
    document = {"uri": URI, "version": version}
    return message(
        "textDocument/didChange", {"textDocument": document, "contentChanges": [content]}
    )


INITIALIZE = message("initialize", {"capabilities": {}, "rootUri": "vfs://host/ops"}, id="start")
START = INITIALIZE + message("initialized", {})
OPEN = message(
    "textDocument/didOpen",
    {"textDocument": {"uri": URI, "languageId": "yaml", "version": 1, "text": CLEAN}},
)
SHUTDOWN = message("shutdown", id="stop")
EXIT = message("exit")


def talk(*parts):
    done = subprocess.run(SERVER, input=b"".join(parts), capture_output=True, timeout=TIMEOUT)
    assert done.stderr == b""
    bodies = re.split(rb"Content-Length: \d+\r\n(?:.+\r\n)*\r\n", done.stdout)[1:]
    return done.returncode, [json.loads(body) for body in bodies]


def errors(replies):
    return [(reply["id"], reply["error"]["code"]) for reply in replies if "error" in reply]


def published(replies):
    return [
        (reply["params"]["version"], len(reply["params"]["diagnostics"]))
        for reply in replies
        if reply.get("method") == "textDocument/publishDiagnostics"
    ]


@pytest.mark.parametrize(
    ("parts", "code"),
    [
        ([START, SHUTDOWN, EXIT], 0),
        ([START, SHUTDOWN], 0),
        ([START, EXIT], 1),
        ([START, OPEN[:-9]], 1),
        ([], 1),
    ],
    ids=["orderly", "closed after shutdown", "no shutdown", "closed in a message", "no input"],
)
def test_exit_code(parts, code):
    assert talk(*parts)[0] == code


def test_requests_out_of_turn_are_refused():
    early, late = message("shutdown", id=1), message("shutdown", id=2)
    code, replies = talk(early, OPEN, START, INITIALIZE, SHUTDOWN, late, OPEN, EXIT)
    assert errors(replies) == [(1, -32002), ("start", -32600), (2, -32600)]
    assert {"jsonrpc": "2.0", "id": "stop", "result": None} in replies
    assert (code, published(replies)) == (0, [])


def test_of_waiting_changes_only_the_last_is_published():
    changes = [change(version, text=MISSPELT) for version in range(2, 10)]
    _, replies = talk(START, OPEN, *changes, SHUTDOWN, EXIT)
    assert published(replies) == [(9, 1)]


def test_malformed_messages_do_no_harm():
    to_the_end = {"start": {"line": -1, "character": 0}, "end": {"line": 2**53, "character": 2**32}}
    code, replies = talk(
        START,
        change(7, text="for a closed document"),
        OPEN,
        frame(b"{"),
        frame(b"\xff\xfe\xfd"),
        frame(b"[" * 5000),
        frame(b"[]"),
        frame(b'{"id": 1}'),
        b"Content-Length: none\r\n\r\nstray bytes",
        message("textDocument/hover", {"position": 3}, id=2),
        message("oplens/unknown", {}, id=3),
        message("$/cancelRequest", {"id": 99}),
        message("$/cancelRequest"),
        frame(b'{"jsonrpc": "2.0", "id": 98, "result": null}'),
        message("textDocument/didChange", {"textDocument": 5}),
        change(2, text="# half a pair: \ud83d\n", range=None),
        change(3, text=MISSPELT, range=to_the_end),
        SHUTDOWN,
        EXIT,
    )
    unparsed = [(None, -32700)] * 3
    assert errors(replies) == [*unparsed, (None, -32600), (1, -32600), (2, -32602), (3, -32601)]
    assert (code, published(replies)[-1]) == (0, (3, 1))


async def test_the_log_reaches_the_editor(editor):
    editor.client.protocol._send_data({"jsonrpc": "2.0", "method": "textDocument/didOpen"})
    await editor.settle()
    (record,) = editor.client.log_messages
    assert (record.type.name, "didOpen" in record.message) == ("Warning", True)


async def test_a_rule_is_explained(editor):
    assert (await editor.command("oplens.explainRule", "NF001")).startswith("# NF001 unknown-key")
    assert await editor.command("oplens.explainRule", "NF000") is None

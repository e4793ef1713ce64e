"""An LSP client that does so little that the time measured is the server's."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.bench import BenchmarkError

# What VS Code and Neovim both support.
_SUPPORT = {
    "publishDiagnostics": {"relatedInformation": True},
    "completion": {
        "completionItem": {
            "snippetSupport": True,
            "documentationFormat": ["markdown"],
            "resolveSupport": {"properties": ["documentation"]},
        }
    },
    "hover": {"contentFormat": ["markdown"]},
    "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
}
_CAPABILITIES = {
    "textDocument": _SUPPORT,
    "window": {"workDoneProgress": True},
    "experimental": {"oplensStatus": True},
}


class Server(NamedTuple):
    command: Sequence[str]
    options: object = None
    """Sent with `initialize`."""
    configuration: Mapping[str, object] = {}
    """By section, for a server that asks."""


class Client:
    def __init__(self, process: subprocess.Popen[bytes], server: Server) -> None:
        assert process.stdin and process.stdout
        self._to_server, self._from_server = process.stdin, process.stdout
        self._process, self._configuration = psutil.Process(process.pid), server.configuration
        self.published: dict[str, Any] = {}
        """The last `publishDiagnostics` for each URI."""
        self._requests = 0
        self.status: Any = None
        self.progress: str | None = None
        """The kind of the last `$/progress`."""

    def notify(self, method: str, params: object, **more: object) -> None:
        self._write({"method": method, "params": params} | more)

    def _write(self, message: dict[str, object]) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self._to_server.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._to_server.flush()

    def request(self, method: str, params: object) -> Any:
        self._requests += 1
        self.notify(method, params, id=self._requests)
        while "method" in (reply := self._read()):
            pass
        if "error" in reply:
            raise BenchmarkError(f"{method} failed: {reply['error']}")
        return reply["result"]

    def diagnostics(self, uri: str, version: int) -> Any:
        """Of a server that names no versions, the first since `published` was cleared."""
        while uri not in self.published or self.published[uri].get("version", version) != version:
            self._read()
        return self.published[uri]["diagnostics"]

    def await_published(self, uri: str, is_wanted: Callable[[Any], bool]) -> None:
        while not is_wanted(self.published[uri]["diagnostics"]):
            self._read()

    def await_progress_end(self) -> None:
        while self.progress != "end":
            self._read()

    def memory(self) -> int:
        """The resident bytes of the server and its children."""
        processes = self._process, *self._process.children(recursive=True)
        return sum(each.memory_info().rss for each in processes)

    def await_status(self, condition: Callable[[Any], object]) -> Any:
        """The next `oplens/status` that meets the condition."""
        while not (self._read().get("method") == "oplens/status" and condition(self.status)):
            pass
        return self.status

    def _read(self) -> Any:
        length = 0
        while line := self._from_server.readline().strip():
            if line.startswith(b"Content-Length:"):
                length = int(line.partition(b":")[2])
        if not length:
            raise BenchmarkError("the server has exited")
        message = json.loads(self._from_server.read(length))
        if message.get("method") == "window/showMessage":
            raise BenchmarkError(message["params"]["message"])
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        if message.get("method") == "workspace/configuration":
            sections = (item.get("section") for item in message["params"]["items"])
            self._write({"id": message["id"], "result": [*map(self._configuration.get, sections)]})
        if message.get("method") == "oplens/status":
            self.status = message["params"]
        if message.get("method") == "$/progress":
            self.progress = message["params"]["value"]["kind"]
        if message.get("method") == "window/workDoneProgress/create":
            self._write({"id": message["id"], "result": None})
        return message


@contextmanager
def connect(server: Server, root: Path, environment: Mapping[str, str]) -> Iterator[Client]:
    pipe = subprocess.PIPE
    with subprocess.Popen(server.command, stdin=pipe, stdout=pipe, env=environment) as process:
        client = Client(process, server)
        set_up = {
            "processId": None,
            "rootUri": root.as_uri(),
            "capabilities": _CAPABILITIES,
            "initializationOptions": server.options,
        }
        client.request("initialize", set_up)
        client.notify("initialized", {})
        yield client
        client.request("shutdown", None)
        client.notify("exit", None)

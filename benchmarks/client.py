"""An LSP client that does so little that the time measured is the server's."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from benchmarks.bench import RELEASE, BenchmarkError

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


class Client:
    def __init__(self, to_server: IO[bytes], from_server: IO[bytes]) -> None:
        self._to_server = to_server
        self._from_server = from_server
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
        while True:
            message = self._read()
            if message.get("method") == "textDocument/publishDiagnostics":
                params = message["params"]
                if (params["uri"], params.get("version")) == (uri, version):
                    return params["diagnostics"]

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
        if message.get("method") == "oplens/status":
            self.status = message["params"]
        if message.get("method") == "$/progress":
            self.progress = message["params"]["value"]["kind"]
        if message.get("method") == "window/workDoneProgress/create":
            self._write({"id": message["id"], "result": None})
        return message


@contextmanager
def connect(
    command: Sequence[str], root: Path, environment: Mapping[str, str], settings: object = None
) -> Iterator[Client]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as server:
        assert server.stdin and server.stdout
        client = Client(server.stdin, server.stdout)
        set_up = {
            "rootUri": root.as_uri(),
            "capabilities": _CAPABILITIES,
            "initializationOptions": settings or {"torchVersion": RELEASE},
        }
        client.request("initialize", set_up)
        client.notify("initialized", {})
        yield client
        client.request("shutdown", None)
        client.notify("exit", None)

"""One file, open in a freshly started server."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.bench import IN_CHECKOUT, OPLENS, RELEASE, Bench, BenchmarkError
from benchmarks.client import Client, Server, connect
from benchmarks.keystrokes import Change, cursor_after

AT_THE_CURSOR = ("completion", "hover")
WAITS = {"Edit": None, "Completion": "completion", "Hover": "hover"}
"""What a keystroke can wait for: its diagnostics, or the answer to a request."""


def oplens_server(settings: object = None) -> Server:
    return Server([*OPLENS, "server"], settings or {"torchVersion": RELEASE})


class Editor:
    def __init__(self, client: Client, path: Path, launched: float) -> None:
        self.client, self.path = client, path
        self.document = {"uri": path.as_uri()}
        self.has_had_errors = self.has_had_an_answer = False
        self._version = 0
        item = {"languageId": path.suffix[1:], "version": 0, "text": path.read_text("utf-8")}
        client.notify("textDocument/didOpen", {"textDocument": self.document | item})
        self.await_diagnostics()
        self.start_up = perf_counter() - launched

    def send(self, change: Change) -> None:
        self._version += 1
        self.client.published.pop(self.document["uri"], None)
        params = {"textDocument": self.document | {"version": self._version}}
        self.client.notify("textDocument/didChange", params | {"contentChanges": [change]})

    def await_diagnostics(self) -> None:
        found = self.client.diagnostics(self.document["uri"], self._version)
        self.errors = [each["message"] for each in found if each["severity"] == 1]
        self.has_had_errors |= bool(self.errors)

    def time(self, change: Change, method: str | None = None) -> float:
        """Until the edit's diagnostics, or until the answer to a request that follows it."""
        params: dict[str, Any] = {"textDocument": self.document}
        if method in AT_THE_CURSOR:
            params["position"] = cursor_after(change)
        began = perf_counter()
        self.send(change)
        if method:
            result = self.client.request(f"textDocument/{method}", params)
            self.has_had_an_answer |= bool(result and (method != "completion" or result["items"]))
        else:
            self.await_diagnostics()
        return perf_counter() - began

    def expect_valid(self) -> None:
        self.await_diagnostics()
        if self.errors:
            raise BenchmarkError(f"{self.path} is valid, but the server says: {self.errors[0]}")


@contextmanager
def opened(
    bench: Bench, path: Path, server: Server | None = None, root: Path | None = None
) -> Iterator[Editor]:
    environment = bench.environment()
    launched = perf_counter()
    with connect(server or oplens_server(), root or path.parent, environment) as client:
        yield Editor(client, path, launched)


@contextmanager
def opened_and_indexed(bench: Bench, checkout: Path) -> Iterator[Editor]:
    server = oplens_server({"trusted": False})
    with opened(bench, checkout / IN_CHECKOUT, server, checkout) as editor:
        editor.client.await_progress_end()
        yield editor

"""From sending a keystroke and a request together to reading the answer, on the real file."""

from collections.abc import Iterator
from itertools import chain, islice
from time import perf_counter
from typing import Any

from benchmarks.bench import OPLENS, RELEASE, Bench, BenchmarkError, Result, percentile
from benchmarks.client import connect
from benchmarks.keystrokes import Change, bursts
from tests.oracle.wheels import torchgen_dir

_TARGET = 0.01
_AT_THE_CURSOR = {"Completion": "completion", "Hover": "hover"}
_WHOLE_FILE = {
    "Semantic tokens": "semanticTokens/full",
    "Outline": "documentSymbol",
    "Folds": "foldingRange",
    "Code lenses": "codeLens",
}


def measure(bench: Bench) -> Iterator[Result]:
    for name, method in _AT_THE_CURSOR.items():
        times = _time(bench, method, bench.edits)
        yield Result(f"{name} after an edit, p95", percentile(times, 95), bench.baseline, _TARGET)
    for name, method in _WHOLE_FILE.items():
        times = _time(bench, method, max(1, bench.edits // 25))
        yield Result(f"{name} after an edit, p95", percentile(times, 95), bench.baseline)


def _time(bench: Bench, method: str, edits: int) -> list[float]:
    path = bench.vendored
    uri, text = path.as_uri(), path.read_text("utf-8")
    opening = {"textDocument": {"uri": uri, "languageId": "yaml", "version": 0, "text": text}}
    times, answered = [], False
    # Lenses show only where there is a torchgen.
    settings = {"torchgen": str(torchgen_dir(RELEASE))} if method == "codeLens" else None
    with connect([*OPLENS, "server"], path.parent, bench.environment(), settings) as client:
        client.notify("textDocument/didOpen", opening)
        client.diagnostics(uri, 0)
        for version, change in enumerate(islice(chain.from_iterable(bursts(text)), edits), 1):
            edit = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]}
            params: dict[str, Any] = {"textDocument": {"uri": uri}}
            if method in _AT_THE_CURSOR.values():
                params["position"] = cursor_after(change)
            began = perf_counter()
            client.notify("textDocument/didChange", edit)
            result = client.request(f"textDocument/{method}", params)
            times.append(perf_counter() - began)
            answered |= bool(result and (method != "completion" or result["items"]))
    if not answered:
        raise BenchmarkError(f"{method} never had an answer")
    return times


def cursor_after(change: Change) -> dict[str, int]:
    start = change["range"]["start"]
    if change["text"] == "\n":
        return {"line": start["line"] + 1, "character": 0}
    return {"line": start["line"], "character": start["character"] + len(change["text"])}

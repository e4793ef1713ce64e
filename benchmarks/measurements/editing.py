"""From sending a keystroke to reading that version's diagnostics, on the real file."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any

from benchmarks.bench import OPLENS, Bench, BenchmarkError, Result, percentile
from benchmarks.client import connect
from benchmarks.keystrokes import bursts

_TARGET = 0.01


def measure(bench: Bench) -> Iterator[Result]:
    path, baseline = bench.vendored, bench.baseline
    uri, text = path.as_uri(), path.read_text("utf-8")
    opening = {"textDocument": {"uri": uri, "languageId": "yaml", "version": 0, "text": text}}
    times: list[float] = []
    broken = False
    # The first start only writes the bytecode.
    for edits in (0, bench.edits):
        began = perf_counter()
        with connect([*OPLENS, "server"], path.parent, bench.environment()) as client:
            client.notify("textDocument/didOpen", opening)
            found = client.diagnostics(uri, 0)
            start_up = perf_counter() - began
            for burst in bursts(text):
                if errors := _errors(found):
                    raise BenchmarkError(f"the file is valid, but the server says: {errors[0]}")
                if len(times) >= edits:
                    break
                for change in burst:
                    document = {"uri": uri, "version": len(times) + 1}
                    params = {"textDocument": document, "contentChanges": [change]}
                    began = perf_counter()
                    client.notify("textDocument/didChange", params)
                    found = client.diagnostics(uri, len(times) + 1)
                    times.append(perf_counter() - began)
                    broken |= bool(_errors(found))
    if not broken:
        raise BenchmarkError("the server found no error in any half-typed entry")
    yield Result("Server start to first diagnostics", start_up, baseline)
    yield Result("Edit to diagnostics, p50", percentile(times, 50), baseline)
    yield Result("Edit to diagnostics, p95", percentile(times, 95), baseline, _TARGET)
    yield Result("Edit to diagnostics, slowest", max(times), baseline)


def _errors(diagnostics: list[dict[str, Any]]) -> list[str]:
    return [found["message"] for found in diagnostics if found["severity"] == 1]

"""From sending a keystroke and a request about the whole file to reading the answer."""

from collections.abc import Iterator
from itertools import chain, islice

from benchmarks.bench import RELEASE, Bench, BenchmarkError, Result, percentile
from benchmarks.editor import opened, oplens_server
from benchmarks.keystrokes import bursts
from tests.oracle.wheels import torchgen_dir

_METHODS = {
    "Semantic tokens": "semanticTokens/full",
    "Outline": "documentSymbol",
    "Folds": "foldingRange",
    "Code lenses": "codeLens",
}


def measure(bench: Bench) -> Iterator[Result]:
    changes = chain.from_iterable(bursts(bench.vendored.read_text("utf-8")))
    baseline = bench.baseline
    # Lenses show only where there is a torchgen.
    server = oplens_server({"torchgen": str(torchgen_dir(RELEASE))})
    with opened(bench, bench.vendored, server) as editor:
        for name, method in _METHODS.items():
            editor.has_had_an_answer = False
            times = [editor.time(c, method) for c in islice(changes, max(1, bench.edits // 50))]
            if not editor.has_had_an_answer:
                raise BenchmarkError(f"{method} never had an answer")
            yield Result(f"{name} after an edit, p95", percentile(times, 95), baseline)

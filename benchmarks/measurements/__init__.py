"""One module for each measurement, with a `measure(bench)` that yields results."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Result
from benchmarks.measurements import building, cold_check, diffing, editing, indexing, requests

MEASUREMENTS: dict[str, Callable[[Bench], Iterator[Result]]] = {
    "check": cold_check.measure,
    "edit": editing.measure,
    "requests": requests.measure,
    "diff": diffing.measure,
    "build": building.measure,
    "index": indexing.measure,
}

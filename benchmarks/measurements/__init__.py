"""One module for each measurement, with a `measure(bench)` that yields results."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Result
from benchmarks.measurements import (
    building,
    checkout,
    cold_check,
    diffing,
    editing,
    indexing,
    requests,
    standing_findings,
    starting,
    worst_edits,
)

MEASUREMENTS: dict[str, Callable[[Bench], Iterator[Result]]] = {
    "check": cold_check.measure,
    "checkout": checkout.measure,
    "start": starting.measure,
    "edit": editing.measure,
    "worst": worst_edits.measure,
    "faults": standing_findings.measure,
    "requests": requests.measure,
    "diff": diffing.measure,
    "build": building.measure,
    "index": indexing.measure,
}

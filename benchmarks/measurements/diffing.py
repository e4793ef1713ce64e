"""`oplens diff` of two whole releases, from the start of the process to its exit."""

from collections.abc import Iterator

from benchmarks.bench import OPLENS, RELEASE, Bench, Result
from tests.oracle.wheels import torchgen_dir

_TARGET = 1.0
_EARLIER = "2.1"


def measure(bench: Bench) -> Iterator[Result]:
    earlier = torchgen_dir(_EARLIER) / bench.in_place.relative_to(torchgen_dir(RELEASE))
    command = [*OPLENS, "diff", str(earlier), str(bench.vendored)]
    (seconds,) = bench.time_in_turns([command], statuses=(0, 1))
    yield Result(f"Diff of {_EARLIER} and {RELEASE}", seconds, bench.baseline, _TARGET)

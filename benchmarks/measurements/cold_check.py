"""`oplens check`, from the start of the process to its exit."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.bench import OPLENS, RELEASE, Bench, Result
from benchmarks.rivals import YAMLLINT

_TARGET = 0.3
_TENFOLD_TARGET = 11


def measure(bench: Bench) -> Iterator[Result]:
    real, tenfold = bench.vendored, bench.tenfold
    commands = [bench.baseline_command(real), _check(real), [*OPLENS, "check", str(bench.in_place)]]
    bench.baseline, vendored, in_place = bench.time_in_turns(commands)
    yield Result("The lone file, cold", vendored, bench.baseline, _TARGET)
    yield Result("The same, reading torchgen", in_place, bench.baseline, _TARGET)
    # It finds fault with the file's layout. The first run only writes the bytecode.
    bench.time([*YAMLLINT, "--version"])
    linting = bench.time([*YAMLLINT, str(real)], (0, 1))
    yield Result("Cold check", vendored, linting, against="yamllint")

    name = "Tenfold: cold check"
    large = median(bench.time(_check(tenfold)) for _ in range(min(bench.runs, 3)))
    yield Result(name, large, vendored, _TENFOLD_TARGET, "the real file")
    yield Result(name, large, bench.time(bench.baseline_command(tenfold)))
    yield Result(name, large, bench.time([*YAMLLINT, str(tenfold)], (0, 1)), against="yamllint")


def _check(path: Path) -> list[str]:
    return [*OPLENS, "check", "--torch-version", RELEASE, str(path)]

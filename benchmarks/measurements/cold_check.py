"""`oplens check` on the real file, from the start of the process to its exit."""

from collections.abc import Iterator

from benchmarks.bench import OPLENS, RELEASE, Bench, Result

_TARGET = 0.6


def measure(bench: Bench) -> Iterator[Result]:
    checks = [
        [*OPLENS, "check", "--torch-version", RELEASE, str(bench.vendored)],
        [*OPLENS, "check", str(bench.in_place)],
    ]
    baseline, vendored, in_place = bench.time_in_turns([bench.baseline_command, *checks])
    yield Result("Cold check, built-in profile", vendored, baseline, _TARGET)
    yield Result("Cold check, reading torchgen", in_place, baseline, _TARGET)

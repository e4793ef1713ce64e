"""Measures oplens beside torchgen and general YAML tools, and prints each ratio with its target."""

from __future__ import annotations

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import Bench, BenchmarkError, Result
from benchmarks.measurements import MEASUREMENTS
from tests.oracle.wheels import DownloadError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=MEASUREMENTS, help="may be repeated")
    parser.add_argument("--runs", type=_positive, default=5, help="of each cold command")
    parser.add_argument("--edits", type=_positive, default=1000, help="keystrokes to time")
    arguments = parser.parse_args()
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(_row("Measurement", "oplens", "Against", "", "Ratio", "Target"))
    missed = False
    try:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch), arguments.runs, arguments.edits)
            for name in arguments.only or MEASUREMENTS:
                for result in MEASUREMENTS[name](bench):
                    print(_describe(result), flush=True)
                    missed |= result.missed
    except (BenchmarkError, DownloadError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(missed)


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _describe(result: Result) -> str:
    verdict = f"{result.target:.3g} {'MISSED' if result.missed else 'met'}" if result.target else ""
    unit, size = result.unit
    ours, theirs = (f"{each / size:.1f} {unit}" for each in (result.value, result.reference))
    return _row(result.name, ours, result.against, theirs, f"{result.ratio:.4f}", verdict)


def _row(*cells: str) -> str:
    return "{:<40}{:>11}  {:<20}{:>11}{:>9}  {}".format(*cells).rstrip()


if __name__ == "__main__":
    sys.exit(main())

"""What measurements share: the files, the baseline, and timing of processes."""

from __future__ import annotations

import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median

from benchmarks.enlarging import renamed_families, take
from tests.oracle.wheels import packaged_text, torchgen_dir

RELEASE = "2.13"
IN_CHECKOUT = "aten/src/ATen/native/native_functions.yaml"
OPLENS = [sys.executable, "-m", "oplens"]
MILLISECONDS, MEGABYTES = ("ms", 1e-3), ("MB", 1e6)
_PADDLE = Path(__file__).parents[2] / "shared/data/paddle/2025"

_BASELINE = """
import sys
sys.path.insert(0, sys.argv[1])
from torchgen import gen
functions = gen.parse_native_yaml(sys.argv[2], sys.argv[3]).native_functions
gen.get_grouped_native_functions(functions)
gen.get_grouped_by_view_native_functions(functions)
"""


class BenchmarkError(Exception):
    """Something that was being timed did not do its job."""


@dataclass(frozen=True)
class Result:
    name: str
    value: float
    reference: float
    target: float | None = None
    """The highest ratio that is good enough."""
    against: str = "the baseline"
    unit: tuple[str, float] = MILLISECONDS

    @property
    def ratio(self) -> float:
        return self.value / self.reference

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio > self.target


@dataclass
class Bench:
    scratch: Path
    runs: int
    edits: int

    @cached_property
    def in_place(self) -> Path:
        """The real file inside the wheel, where oplens reads the torchgen source around it."""
        return torchgen_dir(RELEASE) / "torchgen/packaged/ATen/native/native_functions.yaml"

    @cached_property
    def vendored(self) -> Path:
        """A copy outside any torchgen, for which a built-in profile is used."""
        return self._workspace("vendored", self.in_place.read_text("utf-8"))

    @cached_property
    def tenfold(self) -> Path:
        text = self.vendored.read_text("utf-8")
        copies = take(renamed_families(self.vendored, RELEASE), 9 * text.count("\n"))
        return self._workspace("tenfold", f"{text}\n{copies}")

    @cached_property
    def paddle(self) -> Path | None:
        """An ops.yaml among the other files of its set."""
        folder = Path(os.environ.get("OPLENS_PADDLE_YAML") or _PADDLE).resolve()
        if not (folder / "ops.yaml").is_file():
            print(f"Skipped Paddle: no ops.yaml in {folder} (OPLENS_PADDLE_YAML)", file=sys.stderr)
            return None
        return folder / "ops.yaml"

    @cached_property
    def pytorch(self) -> Path | None:
        if not (tree := os.environ.get("OPLENS_PYTORCH_TREE")):
            print("Skipped what needs a PyTorch checkout (OPLENS_PYTORCH_TREE)", file=sys.stderr)
            return None
        if not Path(tree, "aten/src/ATen").is_dir():
            raise BenchmarkError(f"OPLENS_PYTORCH_TREE: {tree} has no aten/src/ATen")
        return Path(tree).resolve()

    @cached_property
    def checkout(self) -> Path | None:
        """A copy of `pytorch` that may be edited, and has no other project beside it."""
        if not self.pytorch:
            return None
        root = self.scratch / "checkout"
        shutil.copytree(self.pytorch, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        (root / ".git").mkdir()
        return root

    def _workspace(self, name: str, text: str) -> Path:
        path = self.scratch / name / self.in_place.name
        path.parent.mkdir()
        path.write_text(text, "utf-8")
        for other in ("tags.yaml", "derivatives.yaml"):
            path.with_name(other).write_text(packaged_text(RELEASE, other), "utf-8")
        return path

    def baseline_command(self, path: Path) -> list[str]:
        paths = [torchgen_dir(RELEASE), path, path.with_name("tags.yaml")]
        return [sys.executable, "-c", _BASELINE, *map(str, paths)]

    @cached_property
    def baseline(self) -> float:
        return self.time_in_turns([self.baseline_command(self.vendored)])[0]

    def environment(self) -> dict[str, str]:
        """Bytecode is kept for both sides, as after an installation. Nothing else is."""
        cache = self.scratch / "cache"
        shutil.rmtree(cache, ignore_errors=True)
        return os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode"),
            "XDG_CACHE_HOME": str(cache),
        }

    def time_in_turns(
        self, commands: Sequence[Sequence[str]], statuses: Sequence[int] = (0,)
    ) -> list[float]:
        """Median wall times after one warm-up. Taking turns spreads other load evenly."""
        rounds = [
            [self.time(command, statuses) for command in commands] for _ in range(self.runs + 1)
        ]
        return [median(times) for times in zip(*rounds[1:], strict=True)]

    def time(
        self, command: Sequence[str], statuses: Sequence[int] = (0,), **variables: str
    ) -> float:
        environment = self.environment() | variables
        began = time.perf_counter()
        done = subprocess.run(command, env=environment, cwd=self.scratch, capture_output=True)
        seconds = time.perf_counter() - began
        if done.returncode not in statuses:
            output = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
            raise BenchmarkError(f"{' '.join(command)} exited with {done.returncode}:\n{output}")
        return seconds


def percentile(samples: Sequence[float], percent: int) -> float:
    return sorted(samples)[math.ceil(len(samples) * percent / 100) - 1]

"""Ask a release's real generators whether they accept a file."""

import atexit
import functools
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.oracle.wheels import torchgen_dir


@dataclass(frozen=True)
class Verdict:
    """The first stage that refused the input, and how. Every field is None if none did."""

    stage: str | None = None  # model, derivatives, generate, autograd or python
    site: str | None = None  # file:function:line, within torchgen
    exception: str | None = None
    message: str | None = None

    @property
    def accepted(self) -> bool:
        return self.stage is None


class Judge:
    """A worker process that has imported one release's torchgen. Not for sharing among threads."""

    def __init__(self, version: str) -> None:
        self._version = version
        package_parent = torchgen_dir(version)
        self._scratch = tempfile.TemporaryDirectory(prefix="oplens-oracle-")
        self._worker = subprocess.Popen(
            [sys.executable, str(Path(__file__).with_name("worker.py"))],
            cwd=self._scratch.name,
            # torchgen iterates over sets, so the hash seed can decide which fault it meets first.
            env={**os.environ, "PYTHONPATH": str(package_parent), "PYTHONHASHSEED": "0"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def verdict(self, native: str, derivatives: str = "[]", tags: str | None = None) -> Verdict:
        """Judge the texts of the three files; `tags` defaults to the release's own."""
        request = {"native": native, "derivatives": derivatives, "tags": tags}
        self._worker.stdin.write(json.dumps(request).encode() + b"\n")
        self._worker.stdin.flush()
        answer = self._worker.stdout.readline()
        if not answer:
            raise RuntimeError(f"the worker for torchgen {self._version} died; see its stderr")
        return Verdict(**json.loads(answer))

    def close(self) -> None:
        self._worker.communicate()
        self._scratch.cleanup()


@functools.cache
def _shared_judge(version: str) -> Judge:
    shared = Judge(version)
    atexit.register(shared.close)
    return shared


def judge(version: str, native: str, derivatives: str = "[]", tags: str | None = None) -> Verdict:
    """Judge the texts with a worker that lives as long as this process."""
    return _shared_judge(version).verdict(native, derivatives, tags)

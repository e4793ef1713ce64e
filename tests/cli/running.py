"""Runs the installed command, as a user does."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

COMMAND = str(Path(sysconfig.get_path("scripts")) / "oplens")
NATIVE = "native_functions.yaml"

CLEAN = "- func: glow(Tensor self) -> Tensor\n"
ERROR = "- func: glow(Tensr self) -> Tensor\n"
WARNING = "- func: glow(Tensor self, int dim, int dim) -> Tensor\n"
BOTH = ERROR + WARNING.replace("glow", "shimmer")


def environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "FORCE_COLOR")}
    return {**inherited, "PYTHONUTF8": "1", **extra}


def oplens(folder, *words, stdin="", **variables):
    return subprocess.run(
        [COMMAND, *words],
        cwd=folder,
        input=stdin,
        env=environment(**variables),
        capture_output=True,
        encoding="utf-8",
        timeout=60,
    )


def limited(size, folder, *words, unbuffered="", **streams):
    """Runs it with a limit, in bytes, on the size of files."""
    resource = pytest.importorskip("resource", reason="needs POSIX limits")
    return subprocess.run(
        [COMMAND, *words],
        cwd=folder,
        env=environment(PYTHONUNBUFFERED=unbuffered, PYTHONDONTWRITEBYTECODE="1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        encoding="utf-8",
        timeout=60,
        **{"input": CLEAN, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    )


def findings(folder, *words, stdin=""):
    result = oplens(folder, "check", "--format", "json", *words, stdin=stdin)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def assert_refused(result, *phrases):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert "internal error" not in line
    for phrase in phrases:
        assert phrase in line

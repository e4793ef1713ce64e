"""Downloads one wheel with the user's pip, and so with its index, proxy and constraints."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.fetch.download import Download, Progress
from oplens_codegen import processes
from oplens_codegen.interpreters import interpreter_for

# A source distribution would be built, which runs its code.
_DOWNLOAD = ("download", "--no-deps", "--only-binary=:all:", "--no-input", "--progress-bar=off")
_PATH_VARIABLES = (
    *("PIP_CONFIG_FILE", "PIP_FIND_LINKS", "PIP_CONSTRAINT", "PIP_INDEX_URL"),
    *("PIP_EXTRA_INDEX_URL", "PIP_CERT", "PIP_CLIENT_CERT", "PIP_CACHE_DIR", "PIP_LOG"),
)
_POLL_SECONDS = 0.2
_SIZE = re.compile(r"(?:Downloading|Using cached) \S+\.whl \(([0-9.]+) MB\)")
_UNREACHABLE = re.compile(r"Retrying \(|Could not fetch URL")


async def download_wheel(
    download: Download, python: Path | None, scratch: Path, progress: Progress
) -> Path:
    """The wheel, somewhere in the empty folder `scratch`. Raises UserError."""
    interpreter = await _interpreter_with_pip(python, scratch)
    wheels = scratch / "wheels"
    choices = [
        (f"--python-version={version}", f"--platform={platform}")
        for version, platform in download.targets
    ]
    outputs = []
    for options in (*choices, ()):
        words = [*_DOWNLOAD, *options, f"--dest={wheels}", download.requirement]
        lines: list[str] = []
        reporting = asyncio.create_task(_report(download, scratch, lines, progress))
        try:
            status = await _pip(interpreter, words, scratch, lines)
        finally:
            reporting.cancel()
        if status == 0 and (wheel := next(wheels.glob("*.whl"), None)):
            return wheel
        outputs.append(lines)
        if not _lacks_wheel(lines):
            break
    raise UserError(f"could not download {download.requirement}: {_cause(outputs)}")


async def _interpreter_with_pip(python: Path | None, scratch: Path) -> Path:
    """Environments made by uv or pipx have no pip, so others are tried too."""
    on_path = filter(None, map(shutil.which, ("python3", "python")))
    candidates = [interpreter_for(python, scratch), Path(sys.executable), *map(Path, on_path)]
    # A relative entry of PATH leads into the workspace.
    for candidate in dict.fromkeys(filter(Path.is_absolute, candidates)):
        with suppress(OSError):
            if await _pip(candidate, ["--version"], scratch, []) == 0:
                return candidate
    raise UserError(
        f"found no pip, neither for {candidates[0]} nor for the Python on PATH; install it with "
        "`python -m ensurepip`, or name an interpreter that has it with --python"
    )


async def _pip(interpreter: Path, words: list[str], scratch: Path, lines: list[str]) -> int:
    """Neither the working folder nor PYTHONPATH may offer the workspace's modules to pip."""
    environment = dict(os.environ)
    for name in _PATH_VARIABLES:
        if name in environment:
            environment[name] = _with_absolute_paths(environment[name])
    # With pip's own files in `scratch`, they can be measured, and none is left behind.
    environment |= {"TMPDIR": str(scratch), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    command = [str(interpreter), "-E", "-B", "-u", "-m", "pip", *words]
    return await processes.run(command, lines.append, cwd=scratch, env=environment)


def _with_absolute_paths(value: str) -> str:
    """The same setting for a pip that runs in another folder."""
    words = [value] if os.path.exists(value) else value.split()
    return " ".join(os.path.abspath(word) if os.path.exists(word) else word for word in words)


async def _report(download: Download, scratch: Path, lines: list[str], progress: Progress) -> None:
    """Until it is cancelled. Older pips draw their progress only on a terminal."""
    while True:
        if _UNREACHABLE.search(output := "\n".join(lines)):
            progress("The package index does not answer; pip is trying again", None)
        elif size := _SIZE.search(output):
            with suppress(OSError):
                done = max((each.stat().st_size for each in scratch.glob("*/*.whl")), default=0)
                fraction = min(1, done / 1e6 / float(size[1]))
                progress(f"Downloading {download.requirement} ({size[1]} MB)", fraction)
        await asyncio.sleep(_POLL_SECONDS)


def _lacks_wheel(lines: list[str]) -> bool:
    output = "\n".join(lines)
    return "No matching distribution" in output and not _UNREACHABLE.search(output)


def _cause(outputs: list[list[str]]) -> str:
    last = [line.strip() for line in outputs[-1] if line.strip()]
    if _lacks_wheel(last):
        listed = re.findall(r"\(from versions: (.*)\)", "\n".join(map("\n".join, outputs)))
        if releases := set(re.findall(r"(?<![\w.])([0-9]+)\.([0-9]+)", " ".join(listed))):
            ordered = sorted(releases, key=lambda each: tuple(map(int, each)))
            return f"pip finds no such release; name one of {', '.join(map('.'.join, ordered))}"
        return "pip finds no release at all; check the connection, and the index in `pip config`"
    if retries := [line for line in last if _UNREACHABLE.search(line)]:
        reason = re.sub(r"^WARNING: Retrying \(.*?\)\) after | at 0x\w+", "", retries[-1])
        return f"pip cannot reach the package index; check the connection and the proxy ({reason})"
    if limits := re.findall(r"requested \(constraint\) (.*)", "\n".join(last)):
        return f"the constraints in your pip configuration rule it out ({'; '.join(limits)})"
    telling = [line for line in last if line.startswith("ERROR")]
    return f"pip says: {'; '.join(line.removeprefix('ERROR: ') for line in telling or last[-1:])}"

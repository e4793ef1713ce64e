"""A folder with invented operators, and a builder for it."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.build.builder import BuildOptions, Written
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from tests.oracle.wheels import torchgen_dir

GLOW = """\
- func: glow(Tensor self) -> Tensor
  variants: function, method
  dispatch:
    CPU: glow_cpu
    CUDA: glow_cuda
    MPS: glow_mps
"""
SHIMMER = "- func: shimmer(Tensor self, int times=1) -> Tensor\n"
OTHERS = "".join(f"- func: spark{n}(Tensor self) -> Tensor\n" for n in "abcd")
TEXT = GLOW + SHIMMER + OTHERS
EDITED = TEXT.replace("times=1", "times=2")
# In `gen.py`, a line that a full run passes once it has read the operators.
AFTER_PARSING = "    grouped_native_functions = get_grouped_native_functions(native_functions)\n"


class Project:
    def __init__(self, folder, text=TEXT, version="2.13", path=None, **settings):
        self.path = path or folder / "source" / "native_functions.yaml"
        self.out = folder / "out"
        if text is not None:
            self.save(text)
        if version:
            settings.setdefault("torchgen", torchgen_dir(version))
        self.workspace = Host(DIALECTS, Settings(**settings))
        self.builder = DIALECTS.named("aten").builder(self.path, self.workspace)
        self.options = BuildOptions(self.out)
        self.events = []

    def save(self, text):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(text.encode())

    async def build(self, *flags, **keywords):
        self.events.clear()
        options = BuildOptions(self.out, self.options.flags | set(flags))
        return await self.builder.build(options, self.events.append, **keywords)

    @property
    def slices(self):
        return [event for event in self.events if isinstance(event, Written)]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if not path.name.startswith(".oplens-")
    }


def copy_of_torchgen(root, after_parsing=""):
    """`after_parsing` is a line of Python for `gen.main` to run."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(torchgen_dir("2.13") / "torchgen", root / "torchgen", ignore=ignored)
    gen = root / "torchgen" / "gen.py"
    before, line, after = gen.read_text("utf-8").rpartition(AFTER_PARSING)
    assert line
    gen.write_text(f"{before}{line}    {after_parsing}\n{after}", "utf-8")
    return root


def start_torchgen(version, source, out, *flags):
    """The plain command, with whatever hash seed it happens to get."""
    command = [sys.executable, "-m", "torchgen.gen", "--per-operator-headers"]
    command += ["-s", source, "-d", out, *flags]
    if version != "2.1":
        command += ["--aoti-install-dir", out / "aoti"]
    environment = os.environ | {"PYTHONPATH": str(torchgen_dir(version))}
    return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)


async def until(condition):
    for _ in range(3000):
        if found := condition():
            return found
        await asyncio.sleep(0.01)
    raise AssertionError("it never happened")


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def pid_in(path: Path):
    return path.exists() and int(path.read_text() or 0)

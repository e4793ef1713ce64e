"""A small project for the real torchgen, and what tests of builds look at."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.lsp.editor import until
from tests.oracle.wheels import torchgen_dir

GLOW = """\
- func: glow(Tensor self, int level) -> Tensor
  variants: function, method
  dispatch:
    CPU: glow_cpu

- func: shimmer(Tensor self) -> Tensor
  dispatch:
    CPU: shimmer_cpu
"""
needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="reads Linux's /proc")


def settings(**build):
    return {"torchgen": str(torchgen_dir("2.13")), "build": {"onSave": True, "out": "out"} | build}


def write_project(native):
    native.write_text(GLOW)
    tags = torchgen_dir("2.13") / "torchgen/packaged/ATen/native/tags.yaml"
    shutil.copy(tags, native.parent)


async def opened(start, native, **build):
    write_project(native)
    editor = await start(options=settings(**build), builds=True)
    return editor, await editor.open(native)


async def save(tab, path, old, new):
    await tab.replace(old, new)
    path.write_text(tab.text)
    await tab.save()


def python(code):
    return [sys.executable, "-c", code]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def server_id(editor):
    return editor.client._server.pid


def _living():
    """Each process's parent."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        if state != "Z":
            parents[int(stat.parent.name)] = int(parent)
    return parents


def descendants(editor):
    parents, found = _living(), [server_id(editor)]
    for known in found:
        found += [child for child, parent in parents.items() if parent == known]
    return found[1:]


async def gone(processes):
    assert processes
    await until(lambda: _living().keys().isdisjoint(processes))

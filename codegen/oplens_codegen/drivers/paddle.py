"""Runs Paddle's generators, which are scripts, one after another."""

from __future__ import annotations

import os
import runpy
import sys
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

from oplens_codegen.drivers.harness import BaseDriver, arguments_of, progress
from oplens_codegen.drivers.torchgen_package import excerpt, write_text

# Where the generators' classes keep the entry, or its name.
_ATTRIBUTES = ("api", "forward_api_contents")


class Driver(BaseDriver):
    needs = (("yaml", "PyYAML"),)

    def __init__(self, setup: dict[str, Any]) -> None:
        self._root = setup["root"]
        # Most of a run is spent reading YAML, and libyaml gives the same values far sooner.
        yaml = vars(import_module("yaml"))
        for name in ("SafeLoader", "FullLoader"):
            yaml[name] = yaml.get(f"C{name}", yaml[name])

    def generate(self, task: dict[str, Any], scratch: Path, out: Path) -> None:
        """The steps' paths start from `scratch`, the working folder, which holds `out`."""
        for name, text in task["inputs"].items():
            indices = None if task["entries"] is None else task["entries"][name]
            write_text(scratch / name, excerpt(text, indices))
        for done, (script, arguments) in enumerate(task["steps"]):
            progress(f"Running {os.path.basename(script)}", done / len(task["steps"]))
            _run_script(os.path.join(self._root, script), arguments)

    def operators_in(self, frame: FrameType) -> list[str]:
        values = arguments_of(frame)
        kept = [getattr(value, name, None) for value in values for name in _ATTRIBUTES]
        entries = [each for each in values + kept if isinstance(each, dict)]
        names = [each.get("op") or each.get("backward_op") for each in entries]
        return [each for each in names + kept if isinstance(each, str)]


def _run_script(script: str, arguments: list[str]) -> None:
    folder = os.path.dirname(script)
    sys.argv = [script, *arguments]
    sys.path.insert(0, folder)
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    sys.path.remove(folder)
    # Each script expects its neighbours freshly imported, as in a process of its own.
    for name, module in list(sys.modules.items()):
        if (getattr(module, "__file__", None) or "").startswith(folder + os.sep):
            del sys.modules[name]

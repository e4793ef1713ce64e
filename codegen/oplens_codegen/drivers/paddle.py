"""Runs Paddle's generators, which are scripts, one after another."""

from __future__ import annotations

import os
import runpy
import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

from oplens_codegen.drivers.harness import BaseDriver, progress
from oplens_codegen.drivers.torchgen_package import list_text, read_list, write_text

# Where the generators' classes keep the entry, or its name.
_ATTRIBUTES = ("api", "forward_api_contents")


class Driver(BaseDriver):
    needs = (("yaml", "PyYAML"),)

    def __init__(self, setup: dict[str, Any]) -> None:
        self._root = setup["root"]
        self._places: dict[str, tuple[str, int]] = {}
        # Most of a run is spent reading YAML, and libyaml gives the same values far sooner.
        yaml = vars(import_module("yaml"))
        for name in ("SafeLoader", "FullLoader"):
            yaml[name] = yaml.get(f"C{name}", yaml[name])

    def owner(self, task: dict[str, Any]) -> str:
        return str(task["owner"])

    def generate(self, task: dict[str, Any], scratch: Path, out: Path) -> None:
        """The steps' paths start from `scratch`, the working folder, which holds `out`."""
        self._places = {name: (file, line) for name, file, line in task["places"]}
        for name, text in task["inputs"].items():
            if task["entries"] is not None:
                entries = read_list(text)
                text = list_text([entries[index] for index in task["entries"][name]])
            write_text(scratch / name, text)
        for done, (script, arguments) in enumerate(task["steps"]):
            progress(f"Running {os.path.basename(script)}", done / len(task["steps"]))
            _run_script(os.path.join(self._root, script), arguments)

    def blame(self, error: BaseException) -> tuple[str, int] | None:
        for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
            for name in _entries_in(frame):
                if isinstance(name, str) and name in self._places:
                    return self._places[name]
        return None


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


def _entries_in(frame: FrameType) -> list[object]:
    """Among a function's parameters; its other variables may be left over from a loop."""
    code = frame.f_code
    values = [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]
    kept = [getattr(value, name, None) for value in values for name in _ATTRIBUTES]
    entries = [each for each in values + kept if isinstance(each, dict)]
    return [*(each.get("op") or each.get("backward_op") for each in entries), *kept]

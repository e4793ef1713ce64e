"""Runs ExecuTorch's `codegen.gen`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from oplens_codegen.drivers import torchgen_package
from oplens_codegen.drivers.harness import BaseDriver, arguments_of, progress
from oplens_codegen.drivers.launch import import_package
from oplens_codegen.drivers.torchgen_package import excerpt, run_main, write_text

_CONTEXT = re.compile(r"^ +in .*[/\\]kernels\.yaml:(\d+):", re.MULTILINE)


class Driver(BaseDriver):
    needs = torchgen_package.NEEDS

    def __init__(self, setup: dict[str, Any]) -> None:
        torchgen_package.import_generator(setup["root"], "gen")
        # The generator prefers an installed ExecuTorch to its own modules; this one has no other.
        sys.modules["executorch"] = ModuleType("executorch")
        sys.modules["executorch"].__path__ = []
        import_package("executorch.codegen", setup["package"])
        self._gen: Any = import_module("executorch.codegen.gen")

    def generate(self, task: dict[str, Any], scratch: Path, out: Path) -> None:
        text = excerpt(task["source"], task["entries"])
        native = write_text(scratch / "native" / "native_functions.yaml", task["native_functions"])
        options = {
            "source-path": Path(task["templates"]).parent,
            "install-dir": out,
            "tags-path": write_text(scratch / "native" / "tags.yaml", task["tags"]),
            "aten-yaml-path": native,
            task["option"]: write_text(scratch / "kernels.yaml", text),
        }
        progress("Generating the kernel registrations", 0.0)
        run_main(self._gen, [f"--{name}={value}" for name, value in options.items()])

    def blame(self, error: BaseException) -> tuple[str, int] | None:
        if place := torchgen_package.place_in_aten(error):
            return place
        if error.args and (context := _CONTEXT.search(str(error.args[0]))):
            return "source", int(context[1])
        # Other errors give a line of the generator's own rewritten copy, or none.
        return None

    def operators_in(self, frame: FrameType) -> Iterator[str]:
        for value in arguments_of(frame):
            if isinstance(value, dict):
                yield str(value.get("func")).partition("(")[0].rpartition("::")[2]
            elif type(value).__name__ == "NativeFunction" and hasattr(value, "func"):
                yield str(value.func.name)

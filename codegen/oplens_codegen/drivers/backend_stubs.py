"""Runs `torchgen.gen_backend_stubs`."""

from __future__ import annotations

from pathlib import Path
from types import FrameType
from typing import Any

from oplens_codegen.drivers import torchgen_package
from oplens_codegen.drivers.harness import BaseDriver, progress
from oplens_codegen.drivers.torchgen_package import run_main, write_text


class Driver(BaseDriver):
    needs = torchgen_package.NEEDS

    def __init__(self, setup: dict[str, Any]) -> None:
        self._gen = torchgen_package.import_generator(setup["root"], "gen_backend_stubs")
        self._has_read_aten = False

    def generate(self, task: dict[str, Any], scratch: Path, out: Path) -> None:
        gen = self._gen
        source = write_text(scratch / "backend.yaml", task["source"])
        native = write_text(scratch / "native" / "native_functions.yaml", task["native_functions"])
        tags = write_text(scratch / "native" / "tags.yaml", task["tags"])
        parse, file_manager = gen.parse_native_yaml, gen.FileManager

        def parse_saved(*_: object) -> object:
            progress("Reading the operators", 0.0)
            parsed = parse(native, tags)
            self._has_read_aten = True
            progress("Generating the stubs", 0.6)
            return parsed

        # The generator has no option for ATen's files; it seeks them around its own source.
        gen.parse_native_yaml = parse_saved
        # It must be given the final folder, whose path it writes into an `#include`.
        places = {"install_dir": str(out), "template_dir": task["templates"]}
        gen.FileManager = lambda **given: file_manager(**{**given, **places})
        run_main(gen, ["-s", source, "-o", task["folder"]])

    def blame(self, error: BaseException) -> tuple[str, int] | None:
        return None if self._has_read_aten else torchgen_package.place_in_aten(error)

    def operators_in(self, frame: FrameType) -> list[str]:
        function, variables = frame.f_code.co_name, frame.f_locals
        if function == "create_backend_index":
            return [str(variables.get("op"))]
        # Here the variables are left over from loops that may have ended long before.
        if function in ("parse_backend_yaml", "run") or not self._has_read_aten:
            return []
        subject = variables.get("f") or variables.get("g")
        members = subject.functions() if subject and hasattr(subject, "functions") else [subject]
        return [str(each.func.name) for each in members if each and hasattr(each, "func")]

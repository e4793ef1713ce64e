"""Runs `torchgen.gen`, and the generators of autograd and the Python bindings."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any

from oplens_codegen.drivers import torchgen_package
from oplens_codegen.drivers.harness import BaseDriver, frames_of, progress
from oplens_codegen.drivers.launch import import_package
from oplens_codegen.drivers.torchgen_package import excerpt, list_text, read_list, write_text

_PASSED_ON = ("per-operator-headers", "mps", "xpu", "mtia", "rocm")
# Each with the share of the ATen run that lies before it.
_STAGES = (
    ("gen_source_files", "Generating sources", 0.1),
    ("gen_headers", "Generating headers", 0.45),
    ("gen_declarations_yaml", "Generating Declarations.yaml", 0.75),
)


class Driver(BaseDriver):
    needs = torchgen_package.NEEDS

    def __init__(self, setup: dict[str, Any]) -> None:
        self._gen = torchgen_package.import_generator(setup["root"], "gen")
        self._source = Path(self._gen.__file__).read_text("utf-8")
        self._derivatives = ""

    def generate(self, task: dict[str, Any], scratch: Path, out: Path) -> None:
        text = excerpt(task["native_functions"], task["entries"])
        native = write_text(scratch / "native" / "native_functions.yaml", text)
        tags = write_text(scratch / "native" / "tags.yaml", task["tags"])
        keys = import_module("torchgen.model").dispatch_keys
        all_keys = list(keys)
        self._aten(task, scratch, out)
        if task["autograd"]:
            # PyTorch runs these in another process, which sees the backends that ATen's left out.
            keys[:] = all_keys
            self._gen._GLOBAL_PARSE_NATIVE_YAML_CACHE.clear()
            self._autograd(task, native, tags, scratch, out / "autograd")

    def blame(self, error: BaseException) -> tuple[str, int] | None:
        if "C shim header files" in str(error):
            return "c_shims", 0
        for frame in frames_of(error):
            name = frame.f_locals.get("specification")
            if frame.f_code.co_name == "create_differentiability_info" and isinstance(name, str):
                before, found, _rest = self._derivatives.partition(name)
                return ("derivatives", before.count("\n") + 1) if found else None
        return torchgen_package.place_in_aten(error)

    def _aten(self, task: dict[str, Any], scratch: Path, out: Path) -> None:
        # Not `copytree`, whose error hides the cause.
        for template in filter(Path.is_file, Path(task["templates"]).rglob("*")):
            copy = scratch / "templates" / template.relative_to(task["templates"])
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(template.read_bytes())
        # Only the short options are spelt alike in all releases.
        arguments = ["-s", str(scratch), "-d", str(out)]
        arguments += [f"--{f}" for f in _PASSED_ON if f in task["flags"] and self._has_option(f)]
        if self._has_option("aoti-install-dir"):
            arguments += ["--aoti-install-dir", str(out / "aoti")]
        if "headeronly" in task["places"] and self._has_option("headeronly-install-dir"):
            arguments += ["--headeronly-install-dir", str(out / "headeronly")]
        if task["headers_only"]:
            arguments += ["--generate", "headers"]
        else:
            share = 0.5 if task["autograd"] else 1.0
            progress("Reading the operators", 0.0)
            for name, message, fraction in _STAGES:
                if hasattr(self._gen, name):
                    self._announce(name, message, fraction * share)
        # torchgen holds its C shims to the checked-in headers, which it seeks among its output.
        shims = [
            write_text(out / "aoti" / path.name, path.read_text("utf-8"))
            for path in map(Path, task["shim_headers"])
        ]
        torchgen_package.run_main(self._gen, arguments)
        for shim in shims:
            Path(shim).unlink()

    def _has_option(self, name: str) -> bool:
        return f'"--{name}"' in self._source

    def _announce(self, name: str, message: str, fraction: float) -> None:
        stage = getattr(self._gen, name)

        def announced(*arguments: object, **keywords: object) -> object:
            progress(message, fraction)
            return stage(*arguments, **keywords)

        setattr(self._gen, name, announced)

    def _autograd(
        self, task: dict[str, Any], native: str, tags: str, scratch: Path, out: Path
    ) -> None:
        folder = task["autograd"]
        import_package("autograd", folder)
        generator: Any = import_module("autograd.gen_autograd")
        self._derivatives = derivatives = task["derivatives"]
        deprecated = Path(folder, "deprecated.yaml").read_text("utf-8")
        if task["borrowed"]:
            # torchgen's own lists speak of operators that another file need not have.
            functions = self._gen.parse_native_yaml(native, tags).native_functions
            schemas = {str(each.func) for each in functions}
            names = {str(each.func.name.name) for each in functions}
            kept = [e for e in read_list(deprecated) if e["aten"].partition("(")[0] in names]
            deprecated = list_text(kept)
            if "derivatives" in task["borrowed"]:
                derivatives = list_text([e for e in read_list(derivatives) if e["name"] in schemas])
        derivatives_path = write_text(scratch / "derivatives.yaml", derivatives)
        deprecated_path = write_text(scratch / "deprecated.yaml", deprecated)
        # The templates stay where they are, since their path is in the output.
        load, bind = generator.load_derivatives, generator.gen_python_functions.gen

        def load_saved(_: str, *rest: str) -> object:
            loaded = load(derivatives_path, *rest)
            if isinstance(loaded, list):
                # 1.12 has no formulas by dispatch key.
                return loaded
            formulas, keys = loaded
            # The generator needs this key, but learns of it only from a formula.
            return formulas, keys | {"Default"}

        generator.load_derivatives = load_saved
        generator.gen_python_functions.gen = lambda *given, **keywords: bind(
            *given[:3], deprecated_path, *given[4:], **keywords
        )
        out.mkdir()
        if "autograd" in task["flags"]:
            progress("Generating autograd", 0.5)
            selector = self._gen.SelectiveBuilder.get_nop_selector()
            generator.gen_autograd(native, tags, str(out), folder, selector)
        if "python-bindings" in task["flags"]:
            progress("Generating the Python bindings", 0.8)
            generator.gen_autograd_python(native, tags, str(out), folder)

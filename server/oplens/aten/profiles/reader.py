"""Reads the facts of a profile from a torchgen's source, which is never imported or run."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from oplens.aten.profiles.behaviours import MARKERS
from oplens.aten.profiles.facts import SHAPES, Facts, plain
from oplens.aten.profiles.source import Module, Unreadable
from oplens.engine.errors import UserError
from oplens.engine.files import Files

_TYPES = "api/types/types"
_GENERATION = "native_function_generation"
_FUNCTIONALIZATION = "gen_functionalization_type"
_VIEWS = "autograd/gen_inplace_or_view_type"
_KERNELS = "autograd/gen_variable_type"
_TRACING = "autograd/gen_trace_type"
_BINDINGS = "autograd/gen_python_functions"

# Where a module gets the names that it uses but does not bind.
_IMPORTS_FROM = {
    _VIEWS: _TYPES,
    _TYPES: "api/types/types_base",
    "api/types/types_base": "model",
    _FUNCTIONALIZATION: _GENERATION,
}
_MAX_TAG_DEPTH = 20
_COMMENT_LINE = re.compile(r"\n[ \t]*#.*")


class Source:
    """The torchgen in one folder: a checkout's root, a site-packages or an unpacked wheel."""

    def __init__(self, root: Path, files: Files) -> None:
        self.root = root
        self._files = files
        self._modules: dict[str, Module] = {}

    def version_text(self) -> str:
        """As the checkout or wheel gives it, or ""."""
        if self._files.exists(self.root / "aten"):
            with suppress(Unreadable):
                return self._text(self.root / "version.txt")
        with suppress(Unreadable):
            text = self._text(self.root / "torch/version.py")
            return str(Module(text, _unknown).value("__version__"))
        return ""

    def tags_file(self) -> Path | None:
        return self._first(
            "aten/src/ATen/native/tags.yaml", "torchgen/packaged/ATen/native/tags.yaml"
        )

    def has(self, path: str) -> bool:
        return self._first(path) is not None

    def facts(self) -> Facts:
        """Each fact that the source gives, behaviours apart."""
        facts = {}
        for name, read in _READERS.items():
            with suppress(Unreadable, TypeError, ValueError):
                facts[name] = plain(SHAPES[name](read(self)))
        return facts

    def behaviours(self) -> dict[str, bool]:
        """Leaves out those that the source does not settle."""
        found = {}
        for name, marker in MARKERS.items():
            with suppress(Unreadable):
                code = self.module(marker.module).definition(marker.definition)
                found[name] = bool(re.search(marker.pattern, _COMMENT_LINE.sub("", code)))
        return found

    def module(self, name: str) -> Module:
        if name not in self._modules:
            if name.startswith("autograd/"):
                # A built checkout has both, and its packaged copy may be stale.
                path = self._first(f"tools/{name}.py", f"torchgen/packaged/{name}.py")
            else:
                path = self.root / f"torchgen/{name}.py"
            self._modules[name] = Module(self._text(path), partial(self._imported, name))
        return self._modules[name]

    def _imported(self, module: str, name: str) -> Any:
        if name == "BaseCppType":
            return lambda namespace, base: f"{namespace}::{base}" if namespace else base
        if name == "BaseCType":
            return str
        if name.endswith("CType"):
            return self.template(name).format
        if module not in _IMPORTS_FROM:
            raise Unreadable(name)
        return self.module(_IMPORTS_FROM[module]).value(name)

    def template(self, wrapper: str) -> str:
        """How a class such as OptionalCType prints itself, with {} for its element."""
        for module in (_TYPES, _IMPORTS_FROM[_TYPES]):
            with suppress(Unreadable):
                code = self.module(module).definition(f"{wrapper}.cpp_type")
                if found := re.search(r"""f["']([^{}]*)\{self\.elem[^{}]*\}([^{}]*?)["']""", code):
                    return f"{found[1]}{{}}{found[2]}"
        raise Unreadable(wrapper)

    def tags(self) -> list[str]:
        tags, depth, previous = [], 0, None
        try:
            for event in YAML(typ="safe").parse(self._text(self.tags_file())):
                depth += isinstance(event, events.CollectionStartEvent)
                depth -= isinstance(event, events.CollectionEndEvent)
                if depth > _MAX_TAG_DEPTH:
                    raise Unreadable("tags")
                value = event.value if isinstance(event, events.ScalarEvent) else None
                if depth == 2 and previous == "tag" and value:
                    tags.append(value)
                previous = value
        except YAMLError as error:
            raise Unreadable("tags") from error
        return _some(tags)

    def _first(self, *choices: str) -> Path | None:
        return next(filter(self._files.exists, map(self.root.joinpath, choices)), None)

    def _text(self, path: Path | None) -> str:
        if path:
            with suppress(UserError):
                return self._files.saved(path).text
        raise Unreadable(str(path))


def _unknown(name: str) -> Any:
    raise Unreadable(name)


def _some(items: list[str]) -> list[str]:
    if not items:
        raise Unreadable("empty")
    return items


def _constant(module: str, *names: str) -> Callable[[Source], Any]:
    """Reads one top-level constant, or joins several."""

    def read(source: Source) -> Any:
        values = [source.module(module).value(name) for name in names]
        return values[0] if len(values) == 1 else [item for value in values for item in value]

    return read


def _keyword_arguments(source: Source) -> Any:
    module, function = source.module("gen"), "error_check_native_functions"
    has_list = "EXCLUSION_LIST" in module.definition(function)
    return module.local(function, "EXCLUSION_LIST") if has_list else []


def _autograd_keys(source: Source) -> list[str]:
    backends = source.module("model").value("BACKEND_COMPONENTS")
    return [f"Autograd{each}" for each in ("NestedTensor", *backends)]


def _dtype_preserving_outs(source: Source) -> Any:
    module, name = source.module(_FUNCTIONALIZATION), "CUMULATIVE_OUT_OPS_PRESERVING_OUT_DTYPE"
    # Only a file that is there to its end shows that the list does not exist.
    module.definition("gen_functionalization_definition")
    return module.value(name) if name in module.text else []


def _c_shim_operators(source: Source) -> list[str]:
    if not source.has("torchgen/aoti/fallback_ops.py"):
        return []
    text = _COMMENT_LINE.sub("", source.module("aoti/fallback_ops").text)
    return re.findall(r"""["'](aten\.\w+\.\w+)["']""", text)


def _view_argument_types(source: Source) -> Any:
    module = source.module(_VIEWS)
    function = "emit_view_func" if "def emit_view_func(" in module.text else "emit_view_lambda"
    return module.local(function, "known_view_arg_simple_types")


def _python_modules(source: Source) -> list[str]:
    module = source.module(_BINDINGS)
    predicates = re.findall(r"\ndef (is_py_\w+_function)\(", module.text)
    code = "".join(map(module.definition, predicates))
    tests = re.findall(r"\.python_module\s*(?:==\s*(\S+)|in\s*[(\[{]([^)\]}]*))", code)
    return _some(re.findall(r"""["']([\w.]+)["']""", " ".join(map("".join, tests))))


def _python_argument_types(source: Source) -> list[str]:
    code = source.module("api/python").definition("argument_type_str")
    return _some(re.findall(r"\bBaseTy\.(\w+)", _COMMENT_LINE.sub("", code)))


def _python_skipped_names(source: Source) -> Any:
    patterns = source.module(_BINDINGS).value("_SKIP_PYTHON_BINDINGS")
    try:
        # Compiling them all would take longer than the rest of the reading.
        for pattern in patterns:
            if not re.fullmatch(r"(?:\w|\.\*(?!\*))*", pattern):
                re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise Unreadable("_SKIP_PYTHON_BINDINGS") from error
    return patterns


_READERS: dict[str, Callable[[Source], Any]] = {
    "tags": Source.tags,
    "dispatch_keys": _constant("model", "DispatchKey"),
    "generated_keys": _constant("model", "dispatch_keys"),
    "structured_keys": _constant("model", "STRUCTURED_DISPATCH_KEYS"),
    "ufunc_dispatch_keys": _constant("model", "UFUNC_DISPATCH_KEYS"),
    "ufunc_keys": _constant("model", "UfuncKey"),
    "dtypes": _constant("model", "ScalarType"),
    "dtype_classes": _constant("model", "DTYPE_CLASSES"),
    "device_checks": _constant("model", "DeviceCheckType"),
    "augmented_assignments": _constant("model", "AUGMENTED_ASSIGNMENT_NAMES"),
    "base_types": _constant("model", "BaseTy"),
    "cpp_types": _constant(_TYPES, "BaseTypeToCppMapping"),
    "cpp_defaults": _constant("api/cpp", "JIT_TO_CPP_DEFAULT"),
    "cpp_optional": lambda source: source.template("OptionalCType").removesuffix("<{}>"),
    "keyword_arguments": _keyword_arguments,
    "ungrouped_outs": _constant(_GENERATION, "OUT_OPS_THAT_DONT_GET_GROUPED_PROPERLY"),
    "ungrouped_inplace": _constant(_GENERATION, "INPLACE_OPS_THAT_DONT_GET_GROUPED_PROPERLY"),
    "without_out_variant": _constant(
        _GENERATION,
        "FUNCTIONAL_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT",
        "MUTABLE_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT",
    ),
    "not_functionalized": _constant(_FUNCTIONALIZATION, "MUTABLE_OPS_NOT_USING_FUNCTIONALIZATION"),
    "dtype_preserving_outs": _dtype_preserving_outs,
    "c_shim_operators": _c_shim_operators,
    "view_functions": _constant(_VIEWS, "RETURNS_VIEWS_OF_INPUT", "VIEW_FUNCTIONS"),
    "view_argument_types": _view_argument_types,
    "manual_backend": _constant(_TRACING, "MANUAL_BACKEND"),
    "manual_autograd": _constant(_TRACING, "MANUAL_AUTOGRAD"),
    "no_derivative_needed": _constant(_KERNELS, "DONT_REQUIRE_DERIVATIVE"),
    "autograd_keys": _autograd_keys,
    "foreach_without_derivative": _constant(
        _KERNELS, "_foreach_ops_without_differentiability_info"
    ),
    "foreach_of_other_arity": _constant(_KERNELS, "_foreach_ops_with_different_arity"),
    "foreach_with_inplace_reference": _constant("api/autograd", "_foreach_with_inplace_ref"),
    "python_modules": _python_modules,
    "python_argument_types": _python_argument_types,
    "python_skipped_names": _python_skipped_names,
    "python_skipped_signatures": _constant(_BINDINGS, "SKIP_PYTHON_BINDINGS_SIGNATURES"),
    "python_return_types": _constant("api/python", "SUPPORTED_RETURN_TYPES"),
}

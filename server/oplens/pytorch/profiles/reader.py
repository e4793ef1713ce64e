"""Reads the facts of a profile from a torchgen's source, which is never imported or run."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from oplens.engine.errors import UserError
from oplens.engine.workspace.cache import Cache
from oplens.engine.workspace.digests import digest
from oplens.engine.workspace.files import Files
from oplens.pytorch.profiles.behaviours import MARKERS
from oplens.pytorch.profiles.builtin import nearest, release_of
from oplens.pytorch.profiles.facts import SHAPES, Facts, plain, to_profile
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.profiles.source import Module, Unreadable
from oplens_grammar.text import BOM
from oplens_grammar.yaml.nodes import Mapping, Sequence, string
from oplens_grammar.yaml.parser import parse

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
    _FUNCTIONALIZATION: _GENERATION,
}
_COMMENT_LINE = re.compile(r"\n[ \t]*#.*")


def read_profile(root: Path, files: Files, cache: Cache | None = None) -> Profile:
    """The profile of the torchgen in a folder. What it does not say comes from a release."""
    return files.derived(("profile", root), lambda: _recall(Source(root, files), cache or Cache()))


def _recall(source: Source, cache: Cache) -> Profile:
    key = "torchgen", str(source.root)
    paths, state, found = cache.load(*key) or ({}, None, ())
    if source.state_of(paths) != state:
        found = _read(source)
        cache.store((source.asked, source.state_of(source.asked), found), *key)
    return _shared(*found, source.root, source.tags_file())


def _read(source: Source) -> tuple[str, str]:
    """The facts, as JSON, and the release."""
    release, facts = release_of(source.version_text()), source.facts()
    fallback = nearest(release, facts)
    behaviours = dict.fromkeys(fallback["behaviours"], True) | source.behaviours()
    facts = fallback | facts | {"behaviours": sorted(filter(behaviours.get, behaviours))}
    return json.dumps(facts), release


@lru_cache(maxsize=32)
def _shared(facts: str, release: str, root: Path, tags_file: Path | None) -> Profile:
    """Results are cached by profile, so reading the same facts again must not make a new one."""
    return to_profile(json.loads(facts), release, root, tags_file)


class Source:
    """The torchgen in one folder: a checkout's root, a site-packages or an unpacked wheel."""

    def __init__(self, root: Path, files: Files) -> None:
        self.root = root
        self._files = files
        self._modules: dict[str, Module] = {}
        self.asked: dict[str, bool] = {}
        """The paths that its answers rest on, and whether on their text or only their presence."""

    def state_of(self, asked: dict[str, bool]) -> str:
        """Stands for what is now at such paths."""
        return digest(
            [
                (self._files.exists(Path(path)), is_read and self._saved(Path(path)))
                for path, is_read in asked.items()
            ]
        )

    def version_text(self) -> str:
        """As the checkout or wheel gives it, or ""."""
        if self.has("aten"):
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
        for name, (module, definition, pattern) in MARKERS.items():
            with suppress(Unreadable):
                code = self.module(module).definition(definition)
                found[name] = bool(re.search(pattern, _COMMENT_LINE.sub("", code)))
        return found

    def module(self, name: str) -> Module:
        if name not in self._modules:
            if name.startswith("autograd/"):
                # A built checkout has both, and its packaged copy may be stale.
                path = self._first(f"tools/{name}.py", f"torchgen/packaged/{name}.py")
            elif name == _TYPES:
                # Before 2.0 the package was one module.
                path = self._first(f"torchgen/{name}.py", "torchgen/api/types.py")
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
        if module == _TYPES and name in ("BaseTy", "ScalarType"):
            return self.module("model").value(name)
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
        parsed = parse(self._text(self.tags_file()).removeprefix(BOM))
        if parsed.salvaged or not isinstance(parsed.root, Sequence):
            raise Unreadable("tags")
        pairs = [each.named.get("tag") for each in parsed.root.items if isinstance(each, Mapping)]
        return _some([name.value for pair in pairs if pair and (name := string(pair.value))])

    def _first(self, *choices: str) -> Path | None:
        for path in map(self.root.joinpath, choices):
            self.asked.setdefault(str(path), False)
            if self._files.exists(path):
                return path
        return None

    def _text(self, path: Path | None) -> str:
        if path:
            self.asked[str(path)] = True
            if (text := self._saved(path)) is not None:
                return text
        raise Unreadable(str(path))

    def _saved(self, path: Path) -> str | None:
        with suppress(UserError):
            return self._files.saved(path).text
        return None


def _unknown(name: str) -> Any:
    raise Unreadable(name)


def _some(items: list[str]) -> list[str]:
    if not items:
        raise Unreadable("empty")
    return items


def _constant(module: str, name: str) -> Callable[[Source], Any]:
    return lambda source: source.module(module).value(name)


def _later_constant(module: str, last_function: str, name: str) -> Callable[[Source], Any]:
    """Reads a top-level list that older releases lack."""

    def read(source: Source) -> Any:
        found = source.module(module)
        # Only a file that is there to its end shows that the list does not exist.
        found.definition(last_function)
        return found.value(name) if name in found.text else []

    return read


def _without_out_variant(source: Source) -> Any:
    name = "{}_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT".format
    functional = _later_constant(_GENERATION, "add_generated_native_functions", name("FUNCTIONAL"))
    return functional(source) + source.module(_GENERATION).value(name("MUTABLE"))


def _keyword_arguments(source: Source) -> Any:
    module, function = source.module("gen"), "error_check_native_functions"
    has_list = "EXCLUSION_LIST" in module.definition(function)
    return module.local(function, "EXCLUSION_LIST") if has_list else []


def _autograd_keys(source: Source) -> list[str]:
    backends = _later_constant("model", "Precompute", "BACKEND_COMPONENTS")(source)
    return [f"Autograd{each}" for each in ("NestedTensor", *backends)] if backends else []


def _c_shim_operators(source: Source) -> list[str]:
    if not source.has("torchgen/aoti/fallback_ops.py"):
        return []
    text = _COMMENT_LINE.sub("", source.module("aoti/fallback_ops").text)
    return re.findall(r"""["'](aten\.\w+\.\w+)["']""", text)


def _view_functions(source: Source) -> list[Any]:
    module = source.module(_VIEWS)
    return [*module.value("RETURNS_VIEWS_OF_INPUT"), *module.value("VIEW_FUNCTIONS")]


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
    "without_out_variant": _without_out_variant,
    "not_functionalized": _constant(_FUNCTIONALIZATION, "MUTABLE_OPS_NOT_USING_FUNCTIONALIZATION"),
    "dtype_preserving_outs": _later_constant(
        _FUNCTIONALIZATION,
        "gen_functionalization_definition",
        "CUMULATIVE_OUT_OPS_PRESERVING_OUT_DTYPE",
    ),
    "c_shim_operators": _c_shim_operators,
    "view_functions": _view_functions,
    "view_argument_types": _view_argument_types,
    "manual_autograd": _constant(_TRACING, "MANUAL_AUTOGRAD"),
    "no_derivative_needed": _constant(_KERNELS, "DONT_REQUIRE_DERIVATIVE"),
    "autograd_keys": _autograd_keys,
    "foreach_without_derivative": _constant(
        _KERNELS, "_foreach_ops_without_differentiability_info"
    ),
    "foreach_of_other_arity": _constant(_KERNELS, "_foreach_ops_with_different_arity"),
    "foreach_with_inplace_reference": _later_constant(
        "api/autograd", "match_differentiability_info", "_foreach_with_inplace_ref"
    ),
    "python_modules": _python_modules,
    "python_skipped_names": _python_skipped_names,
    "python_skipped_signatures": _constant(_BINDINGS, "SKIP_PYTHON_BINDINGS_SIGNATURES"),
    "python_return_types": _constant("api/python", "SUPPORTED_RETURN_TYPES"),
}

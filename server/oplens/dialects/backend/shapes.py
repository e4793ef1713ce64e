"""The `compute_shape_` functions that gen_lazy_tensor demands, and the header that it searches."""

from __future__ import annotations

import re
from pathlib import Path

from oplens.dialects.backend.kernels import Kernels, dispatcher_signature, kernel_name
from oplens.engine.sources.comparison import Comparison, Function, Mismatch
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.type_identity import Vocabulary
from oplens.engine.workspace.derived import derived
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens.pytorch.kernels.roots import is_in_checkout
from oplens.pytorch.operators import Operator
from oplens_codegen.signatures import Signature
from oplens_grammar.aten.backend import BackendFile
from oplens_grammar.cpp.scanner import scan

PREFIX = "compute_shape_"
_SHAPE_TYPES = Vocabulary(ATEN_TYPES.classes | {"Shape"}, ATEN_TYPES.aliases)

_HEADER = Path("torch/csrc/lazy/core/shape_inference.h")
_IN_WHEEL = ("torchgen", "packaged", "ATen", "native")
_SHAPE_FILE = re.compile(r"shape_?inference[^/\\]*$", re.IGNORECASE)


def shape_signature(file: BackendFile, operator: Operator) -> Signature | None:
    """None where the generated kernel takes its shapes from ATen, or the entry has an error."""
    if operator.in_structured_group or "view_copy" in operator.tags:
        return None
    if operator.faults or not operator.schema.complete:
        return None
    return _shape_signature(operator, kernel_name(file, operator))


@derived
def _shape_signature(operator: Operator, kernel: str) -> Signature | None:
    signature = dispatcher_signature(operator, "torch::lazy", PREFIX + kernel)
    return signature and signature._replace(returns="std::vector<torch::lazy::Shape>")


def demanded_line(signature: Signature) -> str:
    return f"TORCH_API {signature.declaration()};"


class ShapeFunctions:
    """Those that some C++ declares or defines."""

    def __init__(self, index: CppIndex) -> None:
        self.index = index
        self._comparison = Comparison(index, _SHAPE_TYPES)

    def agreeing(self, due: Signature) -> Function | None:
        return next(iter(self._comparison.agreeing(self.index.definitions(due.name), due)), None)

    def is_hidden(self, due: Signature) -> bool:
        """Whether a macro may make it."""
        candidates = self.index.definitions(due.name)
        return self.index.might_define(due.name) or not all(map(self.index.header, candidates))

    def differing(self, due: Signature, rivals: list[Signature]) -> list[Mismatch]:
        return self._comparison.mismatches(self.index.definitions(due.name), [due], lambda: rivals)


class ShapeHeader(ShapeFunctions):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(CppIndex.built({str(path): scan(text, declarations=True)}))
        self.path, self.text = path, text
        self.lines = frozenset(text.splitlines())


def header_of(kernels: Kernels) -> ShapeHeader | None:
    """That of the PyTorch which has the operators. None if the backend may name another."""
    native, files = kernels.native_path, kernels.workspace.files
    if native and is_in_checkout(native):
        path = native.parents[4] / _HEADER
    elif native and native.parent.parts[-4:] == _IN_WHEEL:
        path = native.parents[4] / "torch/include" / _HEADER
    else:
        return None
    if not files.exists(path):
        return None
    if not kernels.index.facts:
        if not kernels.path.is_relative_to(native.parents[4]):
            return None
    elif _has_own_shapes(kernels.index):
        return None
    text = files.buffer(path).text
    return files.derived(("shape header", path), lambda: ShapeHeader(path, text), text)


@derived
def _has_own_shapes(index: CppIndex) -> bool:
    """Whether the backend has shape functions apart from PyTorch's."""
    names = [name for name in index.names() if name.startswith(PREFIX)]
    paths = {each.path for name in names for each in index.definitions(name)}
    paths.update(Path(path) for path in index.facts if _SHAPE_FILE.search(path))
    return any(not path.parent.match(str(_HEADER.parent)) for path in paths)


def rivals_of(operator: Operator, kernels: Kernels) -> list[Signature]:
    """What any backend could demand for the other overloads."""
    native, name = kernels.subject.native, operator.schema.cpp_name
    overloads = native.families[operator.family].operators if native else ()
    forms = (
        _shape_signature(each, name + suffix)
        for each in overloads
        if each is not operator and each.schema.cpp_name == name and each.schema.complete
        for suffix in ("", "_symint")
    )
    return list(filter(None, forms))

"""A lazy backend's generated kernels against the shape functions that they call."""

import re
from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.backend.kernels import Kernels, dispatcher_signature, kernel_name
from oplens.dialects.backend.rules.lazy import lazy_fault
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.lint.findings import Finding, Place, Repair
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.sources.comparison import Comparison, Function, Mismatch
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.rewriting import mismatch_finding
from oplens.engine.sources.type_identity import Vocabulary
from oplens.engine.workspace.derived import derived
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens.pytorch.kernels.roots import is_in_checkout
from oplens.pytorch.operators import Operator
from oplens_codegen.signatures import Signature
from oplens_grammar.aten.backend import BackendFile
from oplens_grammar.cpp.scanner import scan
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted

_PREFIX = "compute_shape_"
_SHAPE_TYPES = Vocabulary(ATEN_TYPES.classes | {"Shape"}, ATEN_TYPES.aliases)

_HEADER = Path("torch/csrc/lazy/core/shape_inference.h")
_IN_WHEEL = ("torchgen", "packaged", "ATen", "native")
_SHAPE_FILE = re.compile(r"shape_?inference[^/\\]*$", re.IGNORECASE)


class _ShapeFunctions:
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


class _ShapeHeader(_ShapeFunctions):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(CppIndex.built({str(path): scan(text, declarations=True)}))
        self.path, self.text = path, text
        self.lines = frozenset(text.splitlines())


@rule("BK043", "missing-shape-function", WARNING)
def missing_shape_function(kernels: Kernels) -> Iterator[Finding]:
    """An operator under `full_codegen` has no `compute_shape_` function with its parameters.

    gen_lazy_tensor demands one unless the operator is structured or tagged `view_copy`. It looks
    for the declaration, letter for letter and on one line, in PyTorch's `shape_inference.h`.
    PyTorch's own backend needs the definition too. In a checkout, a fix writes the declaration.

    The rule is silent if that header is not at hand, or if the backend has shape functions of its
    own, since its build may then name another header.

    Bad:
        backend: Lazy
        cpp_namespace: lantern
        full_codegen: [glow]
                       ^^^^
        #- aten/src/ATen/native/native_functions.yaml
        - func: glow(Tensor x) -> Tensor
          dispatch: {CPU: glow}
          autogen: glow.out
        #- torch/csrc/lazy/core/shape_inference.h
        namespace torch::lazy {
        }

    Good:
        backend: Lazy
        cpp_namespace: lantern
        full_codegen: [glow]
        #- aten/src/ATen/native/native_functions.yaml
        - func: glow(Tensor x) -> Tensor
          dispatch: {CPU: glow}
          autogen: glow.out
        #- torch/csrc/lazy/core/shape_inference.h
        namespace torch::lazy {
        TORCH_API std::vector<torch::lazy::Shape> compute_shape_glow(const at::Tensor & x);
        }
    """
    subject = kernels.subject
    header = _header_of(kernels) if subject.generated and not subject.file.is_forked else None
    if header is None:
        return
    # Another backend's emitter may leave the call out, as XLA's does.
    has_definitions = any(name.startswith(_PREFIX) for name in kernels.index.names())
    is_ours = has_definitions and is_in_checkout(kernels.path)
    defined = _ShapeFunctions(kernels.index) if is_ours else None
    for listed, operator in subject.known("full_codegen"):
        due, place = _shape_signature(subject.file, operator), subject.at(listed)
        if due is None or lazy_fault(listed, operator):
            continue
        if finding := _in_header(kernels, header, operator, due, place):
            yield kernels.citing_release(finding, listed)
        elif defined and not (defined.agreeing(due) or defined.is_hidden(due)):
            function = f"the shape function {quoted(due.name)}"
            if differing := defined.differing(due, _rivals_of(operator, kernels)):
                yield mismatch_finding(place, function, differing)
            else:
                yield Finding(place, f"{function} is declared for it, but not defined")


def _in_header(
    kernels: Kernels, header: _ShapeHeader, operator: Operator, due: Signature, place: Place
) -> Finding | None:
    line, name = f"TORCH_API {due.declaration()};", header.path.name
    if line in header.lines or not line.isprintable():
        return None
    if function := header.agreeing(due):
        # Only the header's own torchgen tells exactly how the line is spelt.
        torchgen = operator.profile.torchgen
        if not (torchgen and header.path.is_relative_to(torchgen)):
            return None
        message = f"the generator finds the shape function in {name} only as the line `{line}`"
        written = Location(header.path, function.definition.span)
        finding = Finding(place, message).pointing_to(written, "it is spelt otherwise here")
        edit = _replacement(header, function, line)
    elif header.is_hidden(due):
        return None
    elif differing := header.differing(due, _rivals_of(operator, kernels)):
        finding = mismatch_finding(place, f"the shape function {quoted(due.name)}", differing)
        first = differing[0]
        edit = None if first.is_misplaced else _replacement(header, first.function, line)
    else:
        lack = f"{name} declares no shape function for {quoted(operator.name)}"
        finding = Finding(place, f"{lack}; declare `{line}`, or write the kernel by hand")
        edit = _insertion(header, line)
        searched = Location(header.path, edit.span if edit else Span(0, 0))
        finding = finding.pointing_to(searched, "the generator searches here")
    # The header of an installed PyTorch is not the user's to edit.
    if edit is None or not (kernels.native_path and is_in_checkout(kernels.native_path)):
        return finding._replace(repairs=())
    repair = Repair(f"Write the declaration in {name}", (), safe=False, in_other_files=(edit,))
    return finding._replace(repairs=(repair,))


def _replacement(header: _ShapeHeader, function: Function, line: str) -> Edit | None:
    """The whole declaration goes, since the generator also compares names and layout."""
    start = line_at(header.text, function.definition.span.start).start
    end = function.header.list_start + len(function.header.list_text)
    if not header.text.startswith("TORCH_API", start):
        return None
    return Edit(Span(start, end), line.removesuffix(";"), header.path)


def _insertion(header: _ShapeHeader, line: str) -> Edit | None:
    """Above the last shape function, which shows where the namespace is."""
    last = header.text.rfind(f"\nTORCH_API std::vector<torch::lazy::Shape> {_PREFIX}") + 1
    return Edit(Span(last, last), line + "\n", header.path) if last else None


def _shape_signature(file: BackendFile, operator: Operator) -> Signature | None:
    """None where the generated kernel takes its shapes from ATen, or the entry has an error."""
    if operator.in_structured_group or "view_copy" in operator.tags:
        return None
    if operator.faults or not operator.schema.complete:
        return None
    return _signature_for(operator, kernel_name(file, operator))


@derived
def _signature_for(operator: Operator, kernel: str) -> Signature | None:
    signature = dispatcher_signature(operator, "torch::lazy", _PREFIX + kernel)
    return signature and signature._replace(returns="std::vector<torch::lazy::Shape>")


def _header_of(kernels: Kernels) -> _ShapeHeader | None:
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
    return files.derived(("shape header", path), lambda: _ShapeHeader(path, text), text)


@derived
def _has_own_shapes(index: CppIndex) -> bool:
    """Whether the backend has shape functions apart from PyTorch's."""
    names = [name for name in index.names() if name.startswith(_PREFIX)]
    paths = {each.path for name in names for each in index.definitions(name)}
    paths.update(Path(path) for path in index.facts if _SHAPE_FILE.search(path))
    return any(not path.parent.match(str(_HEADER.parent)) for path in paths)


def _rivals_of(operator: Operator, kernels: Kernels) -> list[Signature]:
    """What any backend could demand for the other overloads."""
    native, name = kernels.subject.native, operator.schema.cpp_name
    overloads = native.families[operator.family].operators if native else ()
    forms = (
        _signature_for(each, name + suffix)
        for each in overloads
        if each is not operator and each.schema.cpp_name == name and each.schema.complete
        for suffix in ("", "_symint")
    )
    return list(filter(None, forms))

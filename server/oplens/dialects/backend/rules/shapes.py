"""A lazy backend's generated kernels against the shape functions that they call."""

from collections.abc import Iterator

from oplens.dialects.backend.kernels import Kernels
from oplens.dialects.backend.rules.lazy import lazy_fault
from oplens.dialects.backend.shapes import (
    PREFIX,
    ShapeFunctions,
    ShapeHeader,
    demanded_line,
    header_of,
    rivals_of,
    shape_signature,
)
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.lint.findings import Finding, Place, Repair
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.sources.comparison import Function
from oplens.engine.sources.rewriting import mismatch_finding
from oplens.pytorch.kernels.roots import is_in_checkout
from oplens.pytorch.operators import Operator
from oplens_codegen.signatures import Signature
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted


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
    header = header_of(kernels) if subject.generated and not subject.file.is_forked else None
    if header is None:
        return
    # Another backend's emitter may leave the call out, as XLA's does.
    has_definitions = any(name.startswith(PREFIX) for name in kernels.index.names())
    is_ours = has_definitions and is_in_checkout(kernels.path)
    defined = ShapeFunctions(kernels.index) if is_ours else None
    for listed, operator in subject.known("full_codegen"):
        due, place = shape_signature(subject.file, operator), subject.at(listed)
        if due is None or lazy_fault(listed, operator):
            continue
        if finding := _in_header(kernels, header, operator, due, place):
            yield kernels.citing_release(finding, listed)
        elif defined and not (defined.agreeing(due) or defined.is_hidden(due)):
            function = f"the shape function {quoted(due.name)}"
            if differing := defined.differing(due, rivals_of(operator, kernels)):
                yield mismatch_finding(place, function, differing)
            else:
                yield Finding(place, f"{function} is declared for it, but not defined")


def _in_header(
    kernels: Kernels, header: ShapeHeader, operator: Operator, due: Signature, place: Place
) -> Finding | None:
    line, name = demanded_line(due), header.path.name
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
    elif differing := header.differing(due, rivals_of(operator, kernels)):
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


def _replacement(header: ShapeHeader, function: Function, line: str) -> Edit | None:
    """The whole declaration goes, since the generator also compares names and layout."""
    start = line_at(header.text, function.definition.span.start).start
    end = function.header.list_start + len(function.header.list_text)
    if not header.text.startswith("TORCH_API", start):
        return None
    return Edit(Span(start, end), line.removesuffix(";"), header.path)


def _insertion(header: ShapeHeader, line: str) -> Edit | None:
    """Above the last shape function, which shows where the namespace is."""
    last = header.text.rfind(f"\nTORCH_API std::vector<torch::lazy::Shape> {PREFIX}") + 1
    return Edit(Span(last, last), line + "\n", header.path) if last else None

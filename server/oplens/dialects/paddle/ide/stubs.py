"""Which of an entry's C++ is missing, and in which file each part belongs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from oplens.engine.edit.stubs import addition_edits, relative, stub_fix
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Addition, Stub
from oplens.engine.ide.outline import entries_in
from oplens.engine.lint.diagnostics import Diagnostic, Fix
from oplens.paddle.demands import Demand, demands_of, is_named_after
from oplens.paddle.file_sets import Group
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.operators import Operator
from oplens_codegen import paddle_stubs
from oplens_codegen.paddle_signatures import LITERAL
from oplens_codegen.signatures import Signature
from oplens_codegen.stubs import NotCppError, Source
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar

_BY_TENSOR_COUNT = ("nullary", "unary", "binary", "ternary", "multiary")
_KERNEL_FOLDERS = {
    "phi::fusion": "fusion/cpu",
    "phi::sparse": "sparse/cpu",
    "phi::sr": "selected_rows/cpu",
    "phi::strings": "strings/cpu",
}
_LITERALS = {"bool": "true|false|True|False", "int": r"-?\d+", "float": r"-?[\d.]+(e-?\d+)?f?"}


def stub_of(space: Namespace, op: Operator, demands: Sequence[Demand] | None = None) -> Stub:
    """Of all that the entry demands, by default. Raises UserError if it cannot be written."""
    if op.faults & {"yaml", "signature"} or op.problems.get("kernel.func"):
        raise UserError(f"first correct the errors in {quoted(op.name)}")
    parts = _Parts(space, op)
    try:
        for demand in demands_of(op) if demands is None else demands:
            (parts.add_kernel if demand.is_kernel else parts.add_infer_meta)(demand)
    except NotCppError as error:
        raise UserError(f"{quoted(op.name)} has no stubs: {error}") from None
    return parts.stub()


def fixes(space: Namespace, diagnostic: Diagnostic) -> Iterator[Fix]:
    """For a finding on the name of an InferMeta or a kernel that is missing."""
    files = space.workspace.files
    if space.sources is None:
        return
    for op, start in entries_in(space.own.analyses[space.path], diagnostic.span):
        for demand in demands_of(op):
            if demand.word.span.shifted(start) != diagnostic.span:
                continue
            with suppress(UserError):
                stub, what = stub_of(space, op, [demand]), quoted(demand.word.text)
                if stub.file_name:
                    yield stub_fix(stub, what, space.path, files)
                elif stub.additions:
                    names = " and ".join(quoted(each.path.name) for each in stub.additions)
                    edits = tuple(addition_edits(stub, files))
                    yield Fix(f"Write a stub of {what} to {names}", edits, False, False)


class _Parts:
    def __init__(self, space: Namespace, op: Operator) -> None:
        self._space, self._op = space, op
        self._sources = space.sources
        self._new: list[Source] = []
        self._additions: list[Addition] = []
        self._notes: list[str] = []
        self._folder = "cpu"
        self._stem = ""

    def stub(self) -> Stub:
        space, notes = self._space, self._notes
        if not (self._new or self._additions or notes):
            notes = [f"{self._op.name} names no InferMeta and no kernel."]
        folder = space.phi / "kernels" / self._folder
        return Stub(
            f"{self._stem}.cc" if self._new else "",
            paddle_stubs.in_one_file(self._new, notes),
            folder if space.workspace.files.is_folder(folder) else None,
            space.source_roots,
            tuple(self._additions),
        )

    def add_infer_meta(self, demand: Demand) -> None:
        sources, signature = self._sources, self._signature(demand)
        name = signature.qualified_name
        defined = [each.path for each in sources.definitions(name)] if sources else []
        declared = [each.definition.path for each in sources.declarations(name)] if sources else []
        if defined and declared:
            self._note_defined(signature.name, defined[0])
        elif sources and not defined and sources.might_define(signature.name):
            self._notes.append(f"A macro seems to define {signature.name} already.")
        elif "<" in demand.word.text:
            self._notes.append(f"{demand.word.text} is a template, and gets no stub.")
        elif sources is None and not is_named_after(signature.name, self._op.name):
            self._notes.append(f"{signature.name} is taken to be one that Paddle has.")
        else:
            usual = self._space.phi / "infermeta" / _usual_header(self._op, signature)
            header = next(iter(declared + defined), usual).with_suffix(".h")
            if not declared:
                self._add_to(header, paddle_stubs.infer_meta_declaration(signature))
            if not defined:
                definition = paddle_stubs.infer_meta_definition(signature)
                self._add_to(header.with_suffix(".cc"), definition)

    def add_kernel(self, demand: Demand) -> None:
        sources, kernel, signature = self._sources, demand.word.text, self._signature(demand)
        if sources and (calls := sources.registrations(kernel)):
            self._note_defined(f"The kernel {kernel}", calls[0].path)
            return
        if sources and sources.might_register(kernel):
            self._notes.append(f"A macro seems to register the kernel {kernel} already.")
            return
        home = self._home_for_the_cpu(demand)
        if home and home.suffix == ".cc":
            self._add_to(home, paddle_stubs.registration(kernel, signature))
            return
        header = relative(home, self._space.phi) if home else None
        if home is None:
            self._new.append(paddle_stubs.kernel_template(signature))
        self._new.append(paddle_stubs.registration(kernel, signature, header))
        if not self._stem.endswith("_kernel"):
            self._stem = f"{kernel}_kernel"
            self._folder = _KERNEL_FOLDERS.get(signature.scope, "cpu")

    def _home_for_the_cpu(self, demand: Demand) -> Path | None:
        """The file that defines the kernel's function already, though nothing registers it."""
        if self._sources is None:
            return None
        for each in self._sources.definitions(demand.signature.qualified_name):
            folder = each.path.parent.name
            if folder in ("cpu", "impl", "kernels") and each.path.suffix in (".cc", ".h"):
                return each.path
        return None

    def _add_to(self, path: Path, source: Source) -> None:
        """What has no file to go to joins the kernels."""
        if self._sources and self._space.workspace.files.exists(path):
            self._additions.append(Addition(path, source))
            return
        self._new.append(source)
        self._stem = self._stem or f"{self._op.name}_infermeta"
        if path.suffix == ".h":
            place = f"paddle/phi/{relative(path, self._space.phi)}"
            self._notes.append(f"Move the declaration of {source.definitions[0].name} to {place}.")

    def _note_defined(self, what: str, path: Path) -> None:
        self._notes.append(f"{what} is in {relative(path, self._space.phi.parent)} already.")

    def _signature(self, demand: Demand) -> Signature:
        """With a type for each literal that `param` passes."""
        items = self._op.items("kernel.param" if demand.is_kernel else "infer_meta.param") or []
        parameters = list(demand.signature.parameters)
        for index, item in enumerate(items, int(demand.is_kernel)):
            if parameters[index].type == LITERAL:
                text = item.value if isinstance(item, Scalar) else ""
                types = (each for each, form in _LITERALS.items() if re.fullmatch(form, text))
                type_ = next(types, "const std::string&")
                parameters[index] = parameters[index]._replace(type=type_)
        return demand.signature._replace(parameters=tuple(parameters))


def _usual_header(op: Operator, signature: Signature) -> str:
    """From the folder infermeta. The source that is generated for the entry includes it."""
    count = sum("MetaTensor" in each.type and "const" in each.type for each in signature.parameters)
    has_list = any("std::vector<const" in each.type for each in signature.parameters)
    name = _BY_TENSOR_COUNT[-1 if has_list else min(count, len(_BY_TENSOR_COUNT) - 1)]
    group = op.role.group
    if group is Group.STRINGS:
        return "strings/unary.h" if count else "strings/nullary.h"
    if group is Group.FUSED:
        return "fusion.h"
    if op.role.is_backward:
        name = "backward"
    is_sparse = signature.scope == "phi::sparse"
    if (name == "nullary" and group is Group.SPARSE) or (name == "ternary" and is_sparse):
        name = "multiary"
    return f"sparse/{name}.h" if is_sparse else f"{name}.h"

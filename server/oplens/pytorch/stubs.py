"""The C++ definitions that torchgen declares for operators and leaves to their author."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from oplens.engine.errors import UserError
from oplens.engine.ide.features import Stub
from oplens.engine.ide.outline import extent
from oplens.engine.lint.diagnostics import Diagnostic, Severity
from oplens.pytorch import cpp_api
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.roots import roots_for
from oplens.pytorch.lookup import operators_meant
from oplens.pytorch.operators import Operator
from oplens.pytorch.routing import Origin, Registration, registrations, structured_out
from oplens_codegen import stubs
from oplens_codegen.signatures import NoCppTypeError
from oplens_codegen.stubs import Definition, NotCppError
from oplens_grammar.aten.ufunc import parse_loops
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_GENERATED = {
    Origin.UFUNC: "from its ufunc loops",
    Origin.AUTOGEN: "for `autogen`",
    Origin.VIEW_COPY: "from the view that it copies",
}
_NEEDED_FLAGS = {
    **dict.fromkeys(("MPS", "SparseMPS", "SparseCsrMPS"), "--mps"),
    "XPU": "--xpu",
    "MTIA": "--mtia",
}


def operator_stub(file: NativeFile, name: str) -> Stub | None:
    """All that the operators of this name demand. Raises UserError.

    The file name is empty where there is nothing to define, and the text then says why.
    """
    draft, operators = _Draft(file.analysis), operators_meant(file.analysis, name)
    if not operators:
        if draft.errors:
            error = _first_error(file.analysis, draft.errors)
            raise UserError(f"no operator {quoted(name)}, but an error may hide it: {error}")
        return None
    for operator in operators:
        with writing_cpp_for(operator.name):
            draft.add_operator(operator)
    roots = roots_for(file.path, file.workspace)
    return draft.finish(operators[0])._replace(folder=file.path.parent, roots=roots)


def kernel_stub(analysis: NativeAnalysis, operator: Operator, key: str | None) -> Stub:
    """The kernel of one dispatch key or, for None, the meta function. Raises UserError."""
    draft, family = _Draft(analysis), analysis.families[operator.family]
    with writing_cpp_for(operator.name):
        draft.admit(family, operator)
        registered = registrations(family, operator)
        asked = registered.get(key) if key else None
        if key is None and (out := structured_out(family, operator)):
            draft.add_meta(family, out)
        elif asked and asked.kernel:
            for each in registered.values():
                if each.kernel and each.kernel.qualified == asked.kernel.qualified:
                    same = cpp_api.kernel_signature(each.owner, each.key)
                    if same == cpp_api.kernel_signature(asked.owner, asked.key):
                        draft.add_kernel(each)
        else:
            wanted = f"{quoted(key)} kernel" if key else "meta function"
            raise UserError(f"{quoted(operator.name)} has no {wanted}")
    return draft.finish(operator)


def file_name_for(operator: Operator) -> str:
    words = operator.schema.name.base.split("_")
    return ("".join(word[:1].upper() + word[1:] for word in words) or "Kernels") + ".cpp"


def _first_error(analysis: NativeAnalysis, errors: Sequence[Diagnostic]) -> str:
    first = min(errors, key=lambda each: each.span)
    line = analysis.buffer.line_number(first.span.start)
    return f"line {line}: {first.rule.code} {first.message}"


@contextmanager
def writing_cpp_for(name: str) -> Iterator[None]:
    """Turns what C++ cannot express into a UserError about this operator."""
    try:
        yield
    except (NoCppTypeError, NotCppError) as error:
        raise UserError(f"cannot write C++ for {quoted(name)}: {error}") from None


class _Draft:
    def __init__(self, analysis: NativeAnalysis) -> None:
        self._analysis = analysis
        self.errors = [d for d in analysis.diagnostics() if d.rule.severity is Severity.ERROR]
        """Ignored ones too, since torchgen refuses those all the same."""
        self._definitions: dict[object, Definition] = {}
        self._served: dict[object, dict[Operator, dict[str, None]]] = {}
        self._generated: dict[tuple[Operator, Origin], dict[str, None]] = {}
        self._notes: dict[str, None] = {}
        self._roots: set[str] = set()

    def admit(self, family: Family, operator: Operator) -> None:
        """Refuses an operator whose C++ rests on an entry with an error."""
        out = structured_out(family, operator)
        group = family.group_of(out) if out else None
        for each in filter(None, (operator, out, group.functional if group else None)):
            self._refuse_errors(each)
            name = each.schema.name
            stubs.check_name(name.stem + name.overload)
            self._roots.add(name.base)

    def add_operator(self, operator: Operator) -> None:
        family = self._analysis.families[operator.family]
        self.admit(family, operator)
        if out := structured_out(family, operator):
            self.add_meta(family, out)
            self._add_loops(out)
        for each in (operator, *(made for made in family.operators if made.source is operator)):
            for registration in registrations(family, each).values():
                self.add_kernel(registration)
        if not operator.is_implicit and any(each.view is operator for each in family.views):
            self._note(f"{operator.name} also needs an inverse in ATen/FunctionalInverses.cpp.")
        if operator.flag("manual_kernel_registration"):
            self._note(f"torchgen registers no kernel for {operator.name}: use TORCH_LIBRARY_IMPL.")
        if operator.flag("manual_cpp_binding"):
            self._note(f"The public C++ function of {operator.name} is also written by hand.")

    def add_meta(self, family: Family, out: Operator) -> None:
        group, signature = family.group_of(out), cpp_api.meta_signature(family, out)
        if not (group and group.functional and signature):
            raise NotCppError("a structured operator needs a functional overload")
        name = group.functional.schema.name
        kind = "META" if signature.returns == "void" else "PRECOMPUTE_META"
        self._add(
            Definition(
                signature,
                stubs.not_implemented(f"{name.text}: the meta function"),
                (f"Checks the arguments of {name.text} and shapes its outputs, on every backend.",),
                stubs.structured_macro(kind, name.stem, name.overload),
            )
        )

    def add_kernel(self, registration: Registration) -> None:
        key, origin, owner, kernel = registration
        if kernel is None:
            return
        if origin in _GENERATED:
            self._generated.setdefault((owner, origin), {})[key] = None
            return
        macro = stubs.structured_macro("IMPL", kernel.name) if origin is Origin.STRUCTURED else None
        body = stubs.not_implemented(kernel.name)
        identity = self._add(Definition(cpp_api.kernel_signature(owner, key), body, macro=macro))
        self._served.setdefault(identity, {}).setdefault(owner, {})[key] = None

    def finish(self, first: Operator) -> Stub:
        definitions = [
            each._replace(comments=(*each.comments, *self._backends(identity)))
            for identity, each in self._definitions.items()
        ]
        definitions.sort(key=lambda each: (each.namespace != "at::meta", each.namespace))
        generated = [
            f"torchgen writes the {', '.join(keys)} kernel{'s' if len(keys) > 1 else ''} "
            f"of {owner.name} itself, {_GENERATED[origin]}."
            for (owner, origin), keys in self._generated.items()
        ]
        notes = [*generated, *self._notes]
        if not definitions and not notes:
            notes = [f"{first.name} names no kernel."]
        with writing_cpp_for(first.name):
            includes = stubs.aten_includes(definitions, self._roots)
            source = stubs.checked_source(includes, definitions, notes)
        return Stub(file_name_for(first) if definitions else "", source)

    def _add(self, definition: Definition) -> object:
        """Returns what C++ tells functions apart by. Overloads may name parameters differently."""
        signature = definition.signature
        identity = signature.qualified_name, tuple(each.type for each in signature.parameters)
        known = self._definitions.setdefault(identity, definition)
        if known.signature.returns != signature.returns:
            raise NotCppError(f"two kernels {quoted(signature.name)} differ only in their returns")
        return identity

    def _add_loops(self, out: Operator) -> None:
        loops = parse_loops(out.entry.value("ufunc_inner_loop"))
        home = f"ATen/native/ufunc/{out.schema.name.stem}.h"
        templates = {each.name: each for each in cpp_api.ufunc_signatures(out)}
        for name, signature in templates.items():
            keys = [each.key.text for each in loops if each.function and each.function.text == name]
            comments = (
                f"The {', '.join(keys)} loop of {out.name}.",
                f"Move it to {home}, which the generated kernels include.",
            )
            body = stubs.not_implemented_on_any_device(f"ufunc::{name}")
            prefix = "template <typename T>\nC10_HOST_DEVICE "
            self._add(Definition(signature, body, comments, prefix=prefix))
        for loop in loops:
            if loop.function and loop.function.text not in templates:
                self._note(f"Define the {loop.key.text} class {loop.function.text} in {home}.")

    def _backends(self, identity: object) -> Iterator[str]:
        served = self._served.get(identity, {})
        for owner, keys in served.items():
            yield f"{', '.join(keys)} kernel of {owner.schema.text}"
        flags = {_NEEDED_FLAGS.get(key, "") for keys in served.values() for key in keys}
        if flags and all(flags):
            yield f"Declared only when torchgen runs with {' or '.join(sorted(flags))}."

    def _note(self, text: str) -> None:
        self._notes[text] = None

    def _refuse_errors(self, operator: Operator) -> None:
        block, analysis = operator.entry.block, self._analysis
        is_alone = len(block.items) < 2
        span = Span(0, len(block.text)) if is_alone else extent(block, operator.entry.node)
        start, end = span.shifted(analysis.document.start_of(block))
        # A value that is missing at the very end of the file is reported just after it.
        end += end == len(analysis.buffer.text)
        if own := [each for each in self.errors if start <= each.span.start < end]:
            error = _first_error(analysis, own)
            raise UserError(f"fix the error in {quoted(operator.name)} first: {error}")

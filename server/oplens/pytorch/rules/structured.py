"""What one entry says about structured kernels."""

from collections.abc import Iterator

from oplens.engine.edit.repairs import by_hand
from oplens.engine.lint.findings import Finding, correction, from_problem, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.cpp_types import structured_type
from oplens.pytorch.keys import IMPLICIT, IMPLICIT_NESTED
from oplens.pytorch.operators import Operator, generated_composite
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries
from oplens.pytorch.rules.signature import unknown_type_finding
from oplens_codegen.signatures import NoCppTypeError
from oplens_grammar.aten.argument_parser import no_annotation_for
from oplens_grammar.aten.precomputed import Precomputed, parse_precomputed
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import Problem, quoted


@rule("NF301", "structured-on-non-out", ERROR, when="structured", needs="func", breaks="structured")
def structured_on_non_out(op: Operator) -> Iterator[Finding]:
    """`structured: True` is on an operator that is not an out overload.

    The out overload holds the structured kernels, and the other variants delegate to it.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured: True
          ^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: glow_out
    """
    if op.structured and op.kind is not Kind.OUT:
        message = "only an out overload is `structured`; the others use `structured_delegate`"
        repairs = entries.remove_key(op, "structured") if op.delegate else ()
        yield Finding(op.at_key("structured"), message, repairs=repairs)


@rule(
    "NF302",
    "delegate-on-out",
    ERROR,
    when="structured_delegate",
    needs="func",
    breaks="structured_delegate",
)
def delegate_on_out(op: Operator) -> Iterator[Finding]:
    """An out overload has a `structured_delegate`.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured_delegate: glow.out
          ^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: glow_out
    """
    if op.delegate and op.kind is Kind.OUT:
        message = "an out overload is what the others delegate to; it says `structured: True`"
        repairs = entries.remove_key(op, "structured_delegate")
        if not op.structured:
            repairs = entries.swap_key(op, "structured_delegate", "structured", True) + repairs
        yield Finding(op.at_key("structured_delegate"), message, repairs=repairs)


@rule("NF303", "structured-without-guard", ERROR, when="device_guard")
def structured_without_guard(op: Operator) -> Iterator[Finding]:
    """A structured operator sets `device_guard: False`, which structured kernels ignore.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out
          device_guard: False
          ^^^^^^^^^^^^

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
    """
    if op.in_structured_group and not op.entry.flag("device_guard", default=True):
        message = "structured kernels always guard the device; remove this line"
        repairs = entries.remove_key(op, "device_guard", safe=True)
        yield Finding(op.at_key("device_guard"), message, repairs=repairs)


@rule(
    "NF304",
    "needs-structured",
    ERROR,
    when="structured-option",
    needs="structured",
    breaks="structured",
)
def needs_structured(op: Operator) -> Iterator[Finding]:
    """`structured_inherits`, `precomputed` or `ufunc_inner_loop` is on an unstructured operator.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_inherits: TensorIteratorBase
          ^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          structured_inherits: TensorIteratorBase
    """
    keys = [key for key in ("structured_inherits", "precomputed") if op.entry.value(key)]
    keys += ["ufunc_inner_loop"] if op.entry.has_ufunc_loops else []
    keys = [key for key in keys if key not in op.faults]
    if keys and not op.structured:
        advice = "add `structured: True`" if op.schema.outs else "move it to the out overload"
        message = f"`{keys[0]}` is for structured kernels; {advice}"
        repairs = entries.set_key(op, "structured", True) if op.schema.outs else ()
        yield Finding(op.at_key(keys[0]), message, (), repairs + entries.remove_key(op, keys[0]))


@rule("NF305", "needless-namespace", ERROR, when="qualified", breaks="structured_delegate")
def needless_namespace(op: Operator) -> Iterator[Finding]:
    """`structured_delegate` or `structured_inherits` has a namespace.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          structured_inherits: at::TensorIteratorBase
                               ^^^^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          structured_inherits: TensorIteratorBase
    """
    for key in ("structured_delegate", "structured_inherits"):
        value = op.entry.string(key)
        if value and "::" in value.value:
            message = f"`{key}` takes a name without a namespace"
            yield correction(op.at(value.word), message, value.value.rpartition("::")[2])


@rule(
    "NF306",
    "kernel-conflicts-with-structured",
    ERROR,
    when="structured-dispatch",
    needs="structured structured_delegate",
)
def kernel_conflicts_with_structured(op: Operator) -> Iterator[Finding]:
    """A dispatch table names a kernel that being structured already provides.

    A delegate gets its dense backends, such as CPU and CUDA, from the out overload. The out
    overload gets `Meta` from its meta function, and cannot be implicitly composite.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out
          dispatch:
            CPU: glow_cpu
            ^^^

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: glow_out_cpu
    """
    for line in op.entry.dispatch:
        for key in line.keys:
            if op.delegate and key.text in op.profile.structured_keys:
                cause = f"comes from {quoted(op.delegate.value)}; give it there"
            elif op.structured and key.text in ("Meta", generated_composite(op.profile)):
                cause = "is generated for a structured operator; remove it"
            elif op.structured and key.text in (IMPLICIT, IMPLICIT_NESTED):
                cause = "cannot be combined with structured kernels; remove it"
            elif op.entry.has_ufunc_loops and key.text in op.profile.ufunc_dispatch_keys:
                cause = "is generated from `ufunc_inner_loop`; remove it"
            else:
                continue
            repairs = by_hand(entries.remove_kernel(op, key.text), op.delegate is not None)
            yield Finding(op.at(key), f"the `{key.text}` kernel {cause}", repairs=repairs)
            break


@rule("NF308", "invalid-precomputed", ERROR, when="precomputed", needs="precomputed")
def invalid_precomputed(op: Operator) -> Iterator[Finding]:
    """A line of `precomputed` is malformed.

    Each line is `argument -> type name, type name`. The last may leave out `argument -> `, to
    add values that replace nothing. A name needs a small letter, since its capitals become a
    template parameter.

    Bad:
        - func: glow(Tensor self, int dim) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          precomputed:
          - dim -> wrapped
                   ^^^^^^^

    Good:
        - func: glow(Tensor self, int dim) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          precomputed:
          - dim -> int wrapped
    """
    lines, problems = _precomputed(op)
    for problem in problems:
        yield from_problem(op.at(problem.span), problem)
    spaces_refused = behaviours.SPACED_PRECOMPUTED_REFUSED in op.profile.behaviours
    capitals_refused = behaviours.CAPITAL_PRECOMPUTED_REFUSED in op.profile.behaviours
    replaced = set()
    for replaces, values in lines:
        if replaces and replaces.text in replaced:
            yield Finding(op.at(replaces), f"{quoted(replaces.text)} is already replaced above")
        elif replaces and " " in replaces.text and spaces_refused:
            yield Finding(op.at(replaces), "name the argument alone, without its type")
        replaced.add(replaces and replaces.text)
        for value, span in values:
            name = value.name or ""
            if value.base not in op.profile.base_types:
                place = op.at(span._replace(end=min(span.end, span.start + len(value.base))))
                yield unknown_type_finding(place, value.base, op.profile)
            elif value.annotation and value.base != "Tensor":
                yield Finding(op.at(span), no_annotation_for(value.type))
            elif name.upper() == name and capitals_refused:
                yield Finding(op.at(span), f"the name {quoted(name)} needs a small letter in it")
            else:
                try:
                    structured_type(value.type, op.profile)
                except NoCppTypeError as error:
                    yield Finding(op.at(span), f"{quoted(value.type)} has no C++ type: {error}")


@rule("NF309", "unused-precomputed", WARNING, when="precomputed", needs="precomputed func")
def unused_precomputed(op: Operator) -> Iterator[Finding]:
    """`precomputed` replaces something that is not an argument.

    The values then never reach the kernel.

    Bad:
        - func: glow(Tensor self, int dim) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          precomputed:
          - dims -> int wrapped
            ^^^^

    Good:
        - func: glow(Tensor self, int dim) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          precomputed:
          - dim -> int wrapped
    """
    names = [each.name or "" for each in op.schema.inputs if each is not op.schema.self_argument]
    for replaces, _ in _precomputed(op)[0]:
        if replaces and replaces.text not in names and " " not in replaces.text:
            fault = f"{quoted(replaces.text)} is not an argument that can be replaced"
            yield unknown_word(op.at(replaces), replaces.text, fault, names)


def _precomputed(op: Operator) -> tuple[list[Precomputed], list[Problem]]:
    value = op.entry.value("precomputed")
    return parse_precomputed(
        op.entry.items("precomputed") if value and value.kind == "list" else []
    )

"""The dispatch keys under which a backend registers its kernels."""

from collections.abc import Iterator

from oplens.dialects.backend.subject import Subject
from oplens.engine.lint.findings import Finding, one_of, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.grouping import Family, Group
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.backend import REGISTERING, Listed
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar

_ALWAYS_IN_TREE = ("CPU", "CUDA", "Meta")
# The CPU fallback calls this below autograd, so that a lazy backend can replace it.
_MEANT_TO_BE_REPLACED = frozenset({"_to_cpu"})


@rule("BK010", "invalid-backend", ERROR, needs="torchgen")
def invalid_backend(subject: Subject) -> Iterator[Finding]:
    """`backend` is no dispatch key, or one that has kernels in native_functions.yaml.

    A new device uses `PrivateUse1`. If `autograd` lists operators, `Autograd<backend>` must be a
    dispatch key too.

    Bad:
        backend: Lantern
                 ^^^^^^^
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

    Good:
        backend: PrivateUse1
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    file, keys = subject.file, subject.profile.dispatch_keys
    backend, autograd = file.backend, f"Autograd{file.backend}"
    value = file.value("backend")
    if not value or value.kind != "string":
        return
    place = subject.at_value("backend")
    if file.under("supported", "full_codegen"):
        if backend not in keys:
            fault = f"{quoted(backend)} is not a dispatch key"
            advice = "a new device uses `PrivateUse1`"
            yield unknown_word(place, backend, fault, free_backends(subject), advice)
            return
        if backend in _taken_keys(subject):
            fault = f"{quoted(backend)} already has kernels in native_functions.yaml"
            yield Finding(place, f"{fault}, so it cannot be an out-of-tree backend")
            return
    if file.under("autograd") and (autograd not in keys or autograd in _taken_keys(subject)):
        state = "is taken by native_functions.yaml" if autograd in keys else "is not a dispatch key"
        message = f"these operators would be registered under {quoted(autograd)}, which {state}"
        yield Finding(subject.at_key("autograd"), message)


@rule("BK011", "variants-split-by-autograd", ERROR, needs="torchgen")
def variants_split_by_autograd(subject: Subject) -> Iterator[Finding]:
    """An operator, or two variants of one, are under both `autograd` and the backend's own key.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        autograd: [glow]
                   ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    native = subject.native
    if native is None or not subject.file.items("autograd"):
        return

    def unit(operator: Operator) -> Group | Operator:
        group = native.group_of(operator)
        return group if group and group.complete else operator

    forward: dict[Group | Operator, Listed] = {}
    for listed, operator in subject.known("supported", "full_codegen"):
        forward.setdefault(unit(operator), listed)
    for listed, operator in subject.known("autograd"):
        if other := forward.get(unit(operator)):
            who = "it" if other.name == listed.name else f"its variant {quoted(other.name)}"
            message = (
                f"{quoted(listed.name)} is under `autograd`, but {who} is under `{other.key}`;"
                " all variants of an operator go under one of the two"
            )
            related = ((subject.at(other), f"listed under `{other.key}` here"),)
            yield Finding(subject.at(listed), message, related)


@rule("BK012", "overridden-composite", WARNING, needs="torchgen")
def overridden_composite(subject: Subject) -> Iterator[Finding]:
    """The backend has its own kernel for an implicit composite, which may cost its gradient.

    Autograd differentiates such an operator through the operators that it calls. A backend's
    kernel keeps the gradient only if it too computes its result with ATen operators, and backward
    then warns that no autograd kernel is registered. A kernel from `full_codegen` never keeps it.

    Remove the operator and its kernel, or list it under `autograd` and write a
    `torch::autograd::Function`. Operators that have an entry in derivatives.yaml, out overloads,
    `_to_cpu`, and those that do not both take and return a tensor are exempt.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow, is_lit]
                    ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

        - func: is_lit(Tensor self) -> bool

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [is_lit]
        autograd: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

        - func: is_lit(Tensor self) -> bool
    """
    with_autograd = {each.name for each in subject.file.under("autograd")}
    for listed, operator in subject.known("supported", "full_codegen"):
        if listed.name not in with_autograd and _rests_on_composite(subject, operator):
            if listed.name in subject.generated:
                loss = "with a generated kernel it has no gradient"
            else:
                loss = "it keeps its gradient only if the kernel here is made of ATen operators"
            message = (
                f"{quoted(listed.name)} is an implicit composite, so {loss}; remove it and its"
                " C++, or move it to `autograd` and write its backward"
            )
            yield Finding(subject.at(listed), message, (), subject.removal(listed, "Leave it out"))


@rule("BK013", "underivable-variant", ERROR, needs="torchgen yaml")
def underivable_variant(subject: Subject) -> Iterator[Finding]:
    """A functional operator is listed without a variant that the generator cannot make from it.

    Unless `use_out_as_primary` is set, the generator wraps the functional kernel to make the
    other variants. It fails on a mutable variant, and on one that returns nothing, unless that
    has exactly one out argument.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
                    ^^^^
        #- native_functions.yaml
        - func: glow_(Tensor(a!)[] self) -> ()
          dispatch:
            CPU: glow_
          autogen: glow, glow.out

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow, glow_]
        #- native_functions.yaml
        - func: glow_(Tensor(a!)[] self) -> ()
          dispatch:
            CPU: glow_
          autogen: glow, glow.out
    """
    file, native = subject.file, subject.native
    primary = file.value("use_out_as_primary")
    if native is None or (isinstance(primary, Scalar) and primary.is_true):
        return
    if not file.under("supported", "full_codegen"):
        return
    names = subject.registered
    for listed, operator in subject.known(*REGISTERING):
        group = native.group_of(operator)
        if not group or not group.complete or group.functional is not operator:
            continue
        if lacking := [op.name for op in group if op.name not in names and _has_no_wrapper(op)]:
            fault = f"the generator cannot make {one_of(lacking)} from {quoted(listed.name)}"
            yield Finding(subject.at(listed), f"{fault}; list {one_of(lacking, 'and')} too")


def _has_no_wrapper(operator: Operator) -> bool:
    if operator.kind is Kind.FUNCTIONAL or operator.flag("manual_kernel_registration"):
        return False
    schema = operator.schema
    return operator.kind is Kind.MUTABLE or (not schema.returns and len(schema.outs) != 1)


def free_backends(subject: Subject) -> list[str]:
    """The dispatch keys of devices that have no kernels in ATen."""
    keys = subject.profile.dispatch_keys
    return sorted(key for key in keys - _taken_keys(subject) if f"Autograd{key}" in keys)


def _taken_keys(subject: Subject) -> set[str]:
    if (native := subject.native) is None:
        return set(_ALWAYS_IN_TREE)
    return {key for family in native.families for key in native.summary(family, _keys_in)}


def _keys_in(family: Family) -> set[str]:
    return {key for each in family.operators for key in each.kernels}


def _rests_on_composite(subject: Subject, operator: Operator) -> bool:
    schema = operator.schema
    if not operator.is_implicit or operator.is_abstract or schema.outs:
        return False
    if operator.name in _MEANT_TO_BE_REPLACED:
        return False
    if not all(any(a.base == "Tensor" for a in part) for part in (schema.inputs, schema.returns)):
        return False
    if schema.cpp_name in subject.profile.manual_autograd | subject.profile.no_derivative_needed:
        return False
    ours = subject.derivatives.families.get(operator.family) if subject.derivatives else None
    # A formula serves the variants of its operator too.
    group = subject.native.group_of(operator) if subject.native else None
    variants = {each.name for each in group or [operator]}
    return not ours or variants.isdisjoint(entry.name for entry in ours.entries)

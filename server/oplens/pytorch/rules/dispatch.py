"""The dispatch table of one entry."""

import re
from collections.abc import Iterator

from oplens.engine.edit.repairs import Repairs, mend
from oplens.engine.lint.findings import Finding, correction, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.keys import (
    COMPOSITE_KEYS,
    EXPLICIT,
    IMPLICIT,
    IMPLICIT_NESTED,
    KEYS,
    NON_FUNCTIONAL,
)
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries
from oplens.pytorch.repairs.entries import draft_of
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.nodes import Mapping, Scalar, describe

_FORMER_KEYS = {"Math": IMPLICIT, "DefaultBackend": EXPLICIT}
_QUALIFIED_NAME = re.compile(r"(?:[A-Za-z_]\w*::)*[A-Za-z_]\w*", re.ASCII)


@rule("NF201", "unknown-dispatch-key", ERROR, when="odd-dispatch", breaks="dispatch")
def unknown_dispatch_key(op: Operator) -> Iterator[Finding]:
    """A dispatch key does not exist, or is one for which PyTorch generates no registrations.

    Backends outside PyTorch's tree, such as XLA, register their kernels themselves.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            Cuda: glow_cuda
            ^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CUDA: glow_cuda
    """
    usable = op.profile.generated_keys
    for index, line in enumerate(op.entry.dispatch):
        for key in line.keys:
            if key.text in usable:
                continue
            fault = f"unknown dispatch key {quoted(key.text)}"
            if key.text in op.profile.dispatch_keys:
                fault = f"torchgen generates no registrations for `{key.text}`"
                message = f"{fault}; register this kernel in C++ instead"
                yield Finding(op.at(key), message, (), entries.remove_kernel(op, key.text, index))
            elif not key.text:
                draft = entries.without_kernels(draft_of(op), [""], index)
                repairs = mend("Remove the comma", draft, safe=True)
                message = "a comma here has no dispatch key beside it"
                yield Finding(op.at(line.pair.key), message, repairs=repairs)
            elif key.text in KEYS:
                message = f"`{key.text}` is a key of the entry; indent it like `dispatch`"
                yield Finding(op.at(key), message, repairs=entries.dedent(op, line.pair.span))
            elif {*op.profile.dispatch_keys, *_FORMER_KEYS}.issuperset(key.text.split()):
                meant = ", ".join(_FORMER_KEYS.get(word, word) for word in key.text.split())
                advice = "separate keys with commas" if "," in meant else "it has a new name"
                yield correction(op.at(key), f"{fault}; {advice}: {quoted(meant)}", meant)
            else:
                yield unknown_word(op.at(key), key.text, fault, usable)


@rule("NF202", "missing-kernel-name", ERROR, when="odd-dispatch", breaks="dispatch")
def missing_kernel_name(op: Operator) -> Iterator[Finding]:
    """A dispatch key is not followed by the name of a kernel.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU:
            ^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
    """
    table = op.entry.value("dispatch")
    before_comma = table.pairs[:-1] if isinstance(table, Mapping) and table.flow else []
    for keys, kernel, pair in op.entry.dispatch:
        if kernel or any(key.text in KEYS for key in keys):
            continue
        place = op.at(pair.value_or_key)
        if pair.value.kind == "null" and pair in before_comma:
            yield Finding(place, "inside braces a comma ends the key; put quotes around the keys")
            return
        message = f"expected a kernel's name, but this is {describe(pair.value)}"
        repairs: Repairs = ()
        if isinstance(pair.key, Scalar) and isinstance(pair.value, Scalar):
            name = entries.kernel_name(op, pair.key.value)
            repairs = mend(
                f"Call it {quoted(name)}", entries.with_kernel(draft_of(op), pair.key.value, name)
            )
        yield Finding(place, message, repairs=repairs)


@rule("NF203", "manual-with-kernels", ERROR, when="manual_kernel_registration", breaks="dispatch")
def manual_with_kernels(op: Operator) -> Iterator[Finding]:
    """An operator with `manual_kernel_registration` has a dispatch table, or is structured.

    Bad:
        - func: glow(Tensor self) -> Tensor
          manual_kernel_registration: True
          ^^^^^^^^^^^^^^^^^^^^^^^^^^
          dispatch:
            CPU: glow_cpu

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
    """
    has_table = op.entry.value("dispatch") is not None
    if op.flag("manual_kernel_registration") and (has_table or op.in_structured_group):
        other = "a dispatch table" if has_table else "structured kernels"
        message = f"an operator that is registered by hand cannot have {other}; remove one of them"
        repairs = entries.remove_key(op, "manual_kernel_registration")
        repairs += entries.remove_key(op, "dispatch")
        yield Finding(op.at_key("manual_kernel_registration"), message, repairs=repairs)


@rule("NF204", "competing-composites", ERROR, when="composite", needs="dispatch", breaks="dispatch")
def competing_composites(op: Operator) -> Iterator[Finding]:
    """A dispatch table has more than one composite kernel.

    Only `CompositeImplicitAutogradNestedTensor` may stand beside another, and not beside
    `CompositeExplicitAutogradNonFunctional`.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
            CompositeImplicitAutograd: glow_generic
            ^^^^^^^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
    """
    keys = [key for key in op.kernels if key in COMPOSITE_KEYS]
    if NON_FUNCTIONAL not in keys and IMPLICIT_NESTED in keys:
        keys.remove(IMPLICIT_NESTED)
    if len(keys) > 1:
        message = f"`{keys[0]}` already covers every backend; keep only one composite kernel"
        related = ((op.at_kernel_key(keys[0]), "the other composite kernel"),)
        repairs = entries.remove_kernel(op, keys[1]) + entries.remove_kernel(op, keys[0])
        yield Finding(op.at_kernel_key(keys[1]), message, related, repairs)


@rule("NF205", "needless-dispatch", ERROR, when="composite", needs="dispatch structured_delegate")
def needless_dispatch(op: Operator) -> Iterator[Finding]:
    """A dispatch table holds nothing but `CompositeImplicitAutograd`.

    That is what an entry without a table gets, with the kernel named after the operator. The
    table is allowed only to name a `_symint` kernel.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CompositeImplicitAutograd: glow
            ^^^^^^^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
    """
    if [key.text for line in op.entry.dispatch for key in line.keys] != [IMPLICIT]:
        return
    kernel, implied = op.kernels[IMPLICIT], op.schema.cpp_name
    is_symint = "_symint" in kernel.name and behaviours.SYMINT_KERNELS in op.profile.behaviours
    if kernel.qualified == implied:
        message = "this is what an entry gets without `dispatch`; remove the table"
    elif op.delegate is None and not is_symint:
        message = f"a lone implicit kernel must be called {quoted(implied)}; remove the table"
    else:
        return
    is_same = kernel.qualified == implied and not op.in_structured_group
    repairs = entries.remove_key(op, "dispatch", safe=is_same)
    yield Finding(op.at_kernel_key(IMPLICIT), message, repairs=repairs)


@rule(
    "NF206",
    "implicit-factory",
    ERROR,
    when="factory",
    needs="func dispatch structured structured_delegate",
    breaks="dispatch",
)
def implicit_factory(op: Operator) -> Iterator[Finding]:
    """A factory has no dispatch table.

    A factory is called `new_*` or `*_like`, or takes tensor options and no tensor. Without a
    table it would be `CompositeImplicitAutograd`, which is seldom right for one.

    Bad:
        - func: glow(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
                ^^^^
            bool? pin_memory=None) -> Tensor

    Good:
        - func: glow(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
            bool? pin_memory=None) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
    """
    if op.entry.value("dispatch") is not None or op.in_structured_group:
        return
    if behaviours.IMPLICIT_FACTORIES_REFUSED not in op.profile.behaviours:
        return
    schema, stem = op.schema, op.schema.name.stem
    by_name = stem.startswith("new_") or stem.endswith("_like")
    if by_name or (schema.tensor_options and not schema.has_tensor_input):
        message = "a factory needs a dispatch table, usually with `CompositeExplicitAutograd`"
        yield Finding(op.at_name, message, (), entries.add_kernel(op, EXPLICIT, schema.cpp_name))


@rule("NF207", "symint-kernel-without-symint", ERROR, when="symint", needs="func dispatch")
def symint_kernel_without_symint(op: Operator) -> Iterator[Finding]:
    """A kernel has `_symint` in its name, but the operator has no `SymInt` argument.

    Bad:
        - func: glow(Tensor self, int level) -> Tensor
          dispatch:
            CPU: glow_symint
                 ^^^^^^^^^^^

    Good:
        - func: glow(Tensor self, SymInt level) -> Tensor
          dispatch:
            CPU: glow_symint
    """
    if op.has_symint_form or behaviours.SYMINT_KERNELS not in op.profile.behaviours:
        return
    offenders = {
        kernel.written: kernel
        for key, kernel in op.kernels.items()
        if "_symint" in kernel.name and not (op.structured and key in op.profile.structured_keys)
    }
    for written, kernel in offenders.items():
        place = op.at(written.word) if written else op.at_name
        message = "`_symint` asks for symbolic integers, but no argument is a `SymInt`"
        plain = kernel.qualified.replace("_symint", "")
        yield correction(place, message, plain if written else None)


@rule("NF208", "repeated-dispatch-key", WARNING, when="odd-dispatch", needs="dispatch")
def repeated_dispatch_key(op: Operator) -> Iterator[Finding]:
    """A dispatch key is given twice.

    torchgen keeps the last kernel and silently drops the other.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU, CUDA: glow
            CUDA: glow_cuda
            ^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
            CUDA: glow_cuda
    """
    seen: dict[str, Word] = {}
    for index, line in enumerate(op.entry.dispatch):
        for key in line.keys:
            if (first := seen.setdefault(key.text, key)) is not key:
                message = f"`{key.text}` already has a kernel, which this replaces; remove one"
                repairs = entries.remove_repeated_kernel(op, first, index)
                yield Finding(op.at(key), message, ((op.at(first), "first given here"),), repairs)


@rule("NF209", "invalid-kernel-name", WARNING, when="odd-dispatch")
def invalid_kernel_name(op: Operator) -> Iterator[Finding]:
    """A kernel's name is not a C++ name.

    torchgen copies it into C++, which then does not compile. A line that is indented too far,
    or lacks its colon, becomes part of the name above it.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu, glow_cuda
                 ^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
            CUDA: glow_cuda
    """
    for _, kernel, _ in op.entry.dispatch:
        if kernel and not _QUALIFIED_NAME.fullmatch(kernel.value):
            message = f"{quoted(kernel.value)} is not a C++ name; give one kernel on each line"
            yield Finding(op.at(kernel), message)

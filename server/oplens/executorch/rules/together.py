"""The rules that compare the entries of a file, or of two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oplens.aten.repairs.entries import remove_entry
from oplens.engine.checks import ERROR, WARNING, Finding, rule, unknown_word
from oplens.executorch.rules.signatures import is_registered
from oplens.executorch.subject import Binding
from oplens_grammar.tokens import quoted


class Neighbours(NamedTuple):
    functions: Sequence[Binding]
    custom_ops: Sequence[Binding]


@rule("ET040", "operator-bound-twice", ERROR)
def operator_bound_twice(bindings: Sequence[Binding]) -> Iterator[Finding]:
    """Two entries have the same name and overload name, even if their namespaces differ.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
        - func: torch::glow(Tensor self) -> Tensor

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
        - func: torch::glow.bright(Tensor self) -> Tensor
    """
    return (finding for finding, is_refused in _repeats(bindings) if is_refused)


@rule("ET041", "operator-listed-twice", WARNING)
def operator_listed_twice(bindings: Sequence[Binding]) -> Iterator[Finding]:
    """An operator is repeated where the generator lets that pass, as in a selection list.

    Bad:
        - op: aten::glow
        - op: aten::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        - op: aten::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    return (finding for finding, is_refused in _repeats(bindings) if not is_refused)


def _repeats(bindings: Sequence[Binding]) -> Iterator[tuple[Finding, bool]]:
    firsts: dict[str, Binding] = {}
    for binding in bindings:
        name = binding.entry.name
        if not name or "op" in binding.faults:
            continue
        first = firsts.setdefault(name, binding)
        if first is binding:
            continue
        is_selection = binding.setting.is_selection
        message = f"{quoted(name)} is already {'listed' if is_selection else 'in this file'}"
        repairs = remove_entry(binding.operator)
        if first.entry.namespace != binding.entry.namespace:
            message += "; the generator does not tell operators apart by their namespace"
            repairs = ()
        elif is_selection:
            repairs = tuple(each._replace(automatic=True) for each in repairs)
        shares_a_key = bool(first.operator.kernels.keys() & binding.operator.kernels.keys())
        is_refused = shares_a_key or (binding.setting.uses_kernels and is_registered(first))
        related = ((first.at_name, "first given here"),)
        yield Finding(binding.at_name, message, related, repairs), is_refused and not is_selection


@rule("ET042", "delegate-not-in-file", ERROR)
def delegate_not_in_file(bindings: Sequence[Binding]) -> Iterator[Finding]:
    """`structured_delegate` names no entry of the kernel file that has `structured: True`.

    ExecuTorch has no structured kernels, so the line can go.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          structured_delegate: glow.out

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
    """
    structured = {each.entry.name for each in bindings if each.entry.flag("structured")}
    for binding in bindings:
        name = binding.entry.string("structured_delegate")
        if name and name.value not in structured and not binding.setting.is_selection:
            fault = f"this file has no structured operator {quoted(name.value)}"
            yield unknown_word(binding.at(name.word), name.value, fault, (), "remove this line")


@rule("ET043", "aten-not-found", WARNING)
def aten_not_found(bindings: Sequence[Binding]) -> Iterator[Finding]:
    """There is no native_functions.yaml to check the `op` entries against.

    It is looked for beside the file, in the checkout around it, and in the torchgen of the Python
    environment. Name another with `--aten`, or with `aten` in oplens.toml.

    Bad:
        - op: aten::glow

    Good:
        - op: aten::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    first = next((each for each in bindings if each.entry.op), None)
    if first and first.setting.native is None:
        message = (
            "the `op` entries are not checked, as no native_functions.yaml was found; install"
            " torch, or name the file with `--aten` or with `aten` in oplens.toml"
        )
        yield Finding(first.at(first.entry.pairs["op"].key), message)


@rule("ET044", "overridden-kernel", WARNING)
def overridden_kernel(files: Neighbours) -> Iterator[Finding]:
    """The `custom_ops.yaml` beside a `functions.yaml` binds an operator of the same name.

    Given both files, the generator takes the custom kernel for both, whatever their namespaces.

    Bad:
        - func: glow(Tensor self) -> Tensor
        #- custom_ops.yaml
        - func: lamp::glow(Tensor self) -> Tensor

    Good:
        - func: glow(Tensor self) -> Tensor
        #- custom_ops.yaml
        - func: lamp::glow.bright(Tensor self) -> Tensor
    """
    custom = {
        each.entry.name: each for each in files.custom_ops if each.entry.func and each.kernels
    }
    for binding in files.functions:
        other = custom.get(binding.entry.name)
        if other and not binding.setting.is_selection:
            message = f"the kernel of {quoted(binding.entry.name)} in custom_ops.yaml replaces this"
            yield Finding(binding.at_name, message, ((other.at_name, "bound again here"),))

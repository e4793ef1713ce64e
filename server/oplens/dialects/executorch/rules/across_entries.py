"""The rules that see a whole file, with its neighbour."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from oplens.dialects.executorch.model import Binding, KernelAnalysis, KernelFile
from oplens.dialects.executorch.rules.signatures import is_registered
from oplens.engine.errors import UserError
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.kernel_file_recognition import CUSTOM_OPS, FUNCTIONS
from oplens.pytorch.repairs.entries import remove_entry
from oplens.pytorch.unknown_operators import operators_not_checked
from oplens_grammar.tokens import quoted


@rule("ET040", "operator-bound-twice", ERROR)
def operator_bound_twice(file: KernelFile) -> Iterator[Finding]:
    """Two entries have the same name and overload name, even if their namespaces differ.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
        - func: torch::glow(Tensor self) -> Tensor
                       ^^^^

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
        - func: torch::glow.bright(Tensor self) -> Tensor
    """
    return (finding for finding, is_refused in _repeats(file) if is_refused)


@rule("ET041", "operator-listed-twice", WARNING)
def operator_listed_twice(file: KernelFile) -> Iterator[Finding]:
    """An operator is repeated where the generator lets that pass, as in a selection list.

    Bad:
        - op: aten::glow
        - op: aten::glow
              ^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        - op: aten::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    return (finding for finding, is_refused in _repeats(file) if not is_refused)


def _repeats(file: KernelFile) -> Iterator[tuple[Finding, bool]]:
    firsts: dict[str, Binding] = {}
    for binding in file.bindings:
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
def delegate_not_in_file(file: KernelFile) -> Iterator[Finding]:
    """`structured_delegate` names no entry of the kernel file that has `structured: True`.

    ExecuTorch has no structured kernels, so the line can go.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          structured_delegate: glow.out
                               ^^^^^^^^

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
    """
    structured = {each.entry.name for each in file.bindings if each.entry.flag("structured")}
    for binding in file.bindings:
        name = binding.entry.string("structured_delegate")
        if name and name.value not in structured and not binding.setting.is_selection:
            fault = f"this file has no structured operator {quoted(name.value)}"
            yield Finding(binding.at(name.word), f"{fault}; remove this line")


@rule("ET043", "aten-not-found", WARNING)
def aten_not_found(file: KernelFile) -> Iterator[Finding]:
    """There is no native_functions.yaml to check the `op` entries against.

    It is looked for beside the file, in the checkout around it, in the torchgen of the Python
    environment, and in one that `oplens fetch` has stored. Name another with `--aten`, or with
    `aten` in oplens.toml.

    Bad:
        - op: aten::glow
          ^^

    Good:
        - op: aten::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    first = next((each for each in file.bindings if each.entry.op), None)
    if first and file.setting.native is None:
        yield operators_not_checked(first.at(first.entry.pairs["op"].key))


@rule("ET044", "overridden-kernel", WARNING)
def overridden_kernel(file: KernelFile) -> Iterator[Finding]:
    """The `custom_ops.yaml` beside a `functions.yaml` binds an operator of the same name.

    Given both files, the generator takes the custom kernel for both, whatever their namespaces.

    Bad:
        - func: glow(Tensor self) -> Tensor
                ^^^^
        #- custom_ops.yaml
        - func: lamp::glow(Tensor self) -> Tensor

    Good:
        - func: glow(Tensor self) -> Tensor
        #- custom_ops.yaml
        - func: lamp::glow.bright(Tensor self) -> Tensor
    """
    if file.path.name != FUNCTIONS or file.setting.is_selection:
        return
    path, workspace, custom = file.path.with_name(CUSTOM_OPS), file.workspace, {}
    # A neighbour that cannot be read overrides nothing.
    with suppress(UserError):
        if workspace.files.exists(path) and workspace.is_a(path, KernelAnalysis):
            theirs = workspace.read(path, KernelAnalysis).bindings(None)
            custom = {each.entry.name: each for each in theirs if each.entry.func and each.kernels}
    for binding in file.bindings:
        if other := custom.get(binding.entry.name):
            message = f"the kernel of {quoted(binding.entry.name)} in custom_ops.yaml replaces this"
            yield Finding(binding.at_name, message, ((other.at_name, "bound again here"),))

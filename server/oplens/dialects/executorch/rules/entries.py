"""The keys of an entry, and the operator that it names."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.executorch.keys import KEYS
from oplens.dialects.executorch.model import Binding
from oplens.engine.edit.repairs import offer
from oplens.engine.lint.findings import Finding, correction
from oplens.engine.lint.key_faults import unknown_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.engine.spelling import closest
from oplens.pytorch.unknown_operators import Guess, guess_operator, unknown_operator
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import describe


@rule("ET001", "unknown-entry-key", ERROR, breaks="keys")
def unknown_entry_key(binding: Binding) -> Iterator[Finding]:
    """An entry of a kernel file has a key that ExecuTorch's generator does not know.

    Beside `op`, `kernels`, `type_alias` and `dim_order_alias`, it takes the keys of
    native_functions.yaml.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernel:
          ^^^^^^
            - kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow
    """
    for section, name, finding in unknown_keys(KEYS, binding.entry.block, binding.entry.node):
        if section.path:
            continue
        if name in binding.operator.profile.dispatch_keys:
            message = f"{quoted(name)} is a dispatch key; indent it under `dispatch:`"
            finding = Finding(finding.place, message)
        yield finding


@rule("ET002", "op-or-func", ERROR, breaks="op")
def op_or_func(binding: Binding) -> Iterator[Finding]:
    """An entry does not have exactly one of `op`, with a name, and `func`, with a schema.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
        - kernels:
          ^^^^^^^
            - kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow
    """
    entry, op = binding.entry, binding.entry.pairs.get("op")
    if op and "func" in entry.pairs:
        repairs = offer("Remove `op`", binding.draft.remove("op"))
        repairs += offer("Remove `func`", binding.draft.remove("func"))
        message = "an entry has either `op` or `func`; remove one, or start a new entry with `-`"
        yield Finding(binding.at(op.key), message, repairs=repairs)
    elif op and entry.op is None:
        message = f"`op` must be the name of an operator, but this is {describe(op.value)}"
        yield Finding(binding.at_value(op), message)
    elif op and entry.op and "->" in entry.op.value:
        yield correction(binding.at(op.key), "a schema goes under `func`, not `op`", "func")
    elif not op and "func" not in entry.pairs:
        unknown = [key for key in entry.pairs if key not in KEYS]
        if not any(entry.func or closest(key, ("op", "func")) for key in unknown):
            message = "this entry has no `op` or `func`; add one, or remove the `-` before it"
            yield Finding(binding.at_name, message)


@rule("ET003", "op-among-custom-ops", ERROR, needs="op", breaks="op")
def op_among_custom_ops(binding: Binding) -> Iterator[Finding]:
    """A `custom_ops.yaml` names an operator with `op`.

    The file given as `--custom-ops-yaml-path` is not matched with ATen, so it takes only `func`.

    Bad:
        #- custom_ops.yaml
        - op: glow
          ^^
          kernels:
            - kernel_name: lamp::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        #- custom_ops.yaml
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow
    """
    if binding.setting.is_custom and binding.entry.op:
        message = "custom operators need `func` with a schema; `op` belongs in functions.yaml"
        yield Finding(binding.at(binding.entry.pairs["op"].key), message)


@rule("ET004", "unknown-aten-operator", ERROR, needs="op")
def unknown_aten_operator(binding: Binding) -> Iterator[Finding]:
    """`op` names no operator of native_functions.yaml.

    Those from `autogen` count. The overload without a name is written without `.default`.

    Bad:
        - op: glow.default
              ^^^^^^^^^^^^
          kernels:
            - kernel_name: lamp::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        - op: glow
          kernels:
            - kernel_name: lamp::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    if not binding.setting.is_selection:
        yield from _unknown(binding, "")


@rule("ET005", "selects-nothing", WARNING, needs="op")
def selects_nothing(binding: Binding) -> Iterator[Finding]:
    """A selection list names an operator that native_functions.yaml does not have.

    A file without `kernels`, `dispatch` or `func` is taken for a list of operators to select for
    `--use-aten-lib`, where an unknown name is passed over in silence.

    Bad:
        - op: aten::glwo
              ^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        - op: aten::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    if binding.setting.is_selection:
        yield from _unknown(binding, "this entry selects nothing and can be removed")


def _unknown(binding: Binding, effect: str) -> Iterator[Finding]:
    op, native = binding.entry.op, binding.setting.native
    if op is None or native is None or binding.aten:
        return
    namespace = op.value.strip().removeprefix("torch.ops.").rpartition("::")[0]
    if namespace and not closest(namespace, ["aten"]):
        guess = Guess(remark="declare an operator of your own with `func` and a schema")
    else:
        guess = guess_operator(native, op.value)
    yield unknown_operator(
        binding.at_name,
        op.value,
        guess,
        spell=lambda name: f"aten::{name}" if namespace else name,
        effect=effect,
        safe=namespace in ("", "aten"),
    )

"""The keys of an entry, and the operator that it names."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.keys import KEYS
from oplens.aten.lookup import operator_named, overloads
from oplens.engine.checks import ERROR, WARNING, Finding, one_of, replacement, rule, unknown_word
from oplens.engine.repairs import offer
from oplens.engine.spelling import closest
from oplens.executorch.subject import Binding
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.executorch.kernel_entry import KERNEL_KEYS, OWN_KEYS
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Scalar, describe

_ALL_KEYS = (*OWN_KEYS, *KEYS)
_MOST_OVERLOADS = 6


@rule("ET001", "unknown-entry-key", ERROR, breaks="keys")
def unknown_entry_key(binding: Binding) -> Iterator[Finding]:
    """An entry of a kernel file has a key that ExecuTorch's generator does not know.

    Beside `op`, `kernels`, `type_alias` and `dim_order_alias`, it takes the keys of
    native_functions.yaml.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernel:
            - kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow
    """
    node = binding.entry.node
    for key in [pair.key for pair in node.pairs] if isinstance(node, Mapping) else ():
        if not isinstance(key, Scalar) or key.value in (*_ALL_KEYS, "<<", "="):
            continue
        place, name = binding.at(key.word), quoted(key.value)
        if key.value in KERNEL_KEYS:
            yield Finding(place, f"{name} belongs in an item of the list under `kernels`")
        elif key.value in binding.operator.profile.dispatch_keys:
            yield Finding(place, f"{name} is a dispatch key; indent it under `dispatch:`")
        else:
            unused = [each for each in _ALL_KEYS if each not in binding.entry.pairs]
            yield unknown_word(place, key.value, f"unknown key {name}", unused)


@rule("ET002", "op-or-func", ERROR, breaks="op")
def op_or_func(binding: Binding) -> Iterator[Finding]:
    """An entry does not have exactly one of `op`, with a name, and `func`, with a schema.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
        - kernels:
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
        repair = replacement(binding.at(op.key), "func", safe=False)
        yield Finding(binding.at(op.key), "a schema goes under `func`, not `op`", (), (repair,))
    elif not op and "func" not in entry.pairs:
        unknown = [key for key in entry.pairs if key not in _ALL_KEYS]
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
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        - op: aten::glow
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    if binding.setting.is_selection:
        yield from _unknown(binding, ", so this selects nothing")


def _unknown(binding: Binding, effect: str) -> Iterator[Finding]:
    op, native = binding.entry.op, binding.setting.native
    if op is None or native is None or binding.aten:
        return
    place = binding.at_name
    fault = f"no operator {quoted(op.value)} in native_functions.yaml{effect}"
    namespace, _, bare = op.value.strip().removeprefix("torch.ops.").rpartition("::")
    bare = bare.removeprefix("aten.").removesuffix(".default").removesuffix(".")
    prefix = "aten::" if namespace else ""
    is_foreign = namespace != "" and not closest(namespace, ["aten"])
    if is_foreign:
        yield Finding(place, f"{fault}; declare an operator of your own with `func` and a schema")
    elif bare and operator_named(native, bare):
        repair = replacement(place, prefix + bare, safe=namespace in ("", "aten"))
        yield Finding(place, f"write this operator as {quoted(prefix + bare)}", (), (repair,))
    elif guesses := [prefix + each for each in _guesses(native, bare)]:
        is_slip = len(guesses) == 1 and abs(len(guesses[0]) - len(op.value)) <= 1
        repairs = (replacement(place, g, safe=False)._replace(automatic=is_slip) for g in guesses)
        yield Finding(place, f"{fault}; did you mean {one_of(guesses)}?", (), tuple(repairs))
    else:
        yield Finding(place, fault)


def _guesses(native: NativeAnalysis, text: str) -> list[str]:
    # `glow_out` is the C++ name of `glow.out`.
    if operator_named(native, dotted := text.removesuffix("_out") + ".out") and "_out" in text:
        return [dotted]
    name = parse_name(text)
    if siblings := _overloads(native, name.stem):
        near = closest(name.overload, [each.partition(".")[2] for each in siblings])
        return [f"{name.stem}.{near}"] if near else siblings[:_MOST_OVERLOADS]
    # Only families of about its length, so that a file of unknown names stays quick.
    key = family_of(name)
    family = closest(key, [each for each in native.families if abs(len(each) - len(key)) <= 2])
    guess = family and closest(text, [each.name for each in native.families[family].operators])
    return [guess] if guess else []


def _overloads(native: NativeAnalysis, stem: str) -> list[str]:
    family = native.families.get(family_of(parse_name(stem)))
    return [each.name for each in overloads(family, stem)] if family and stem else []

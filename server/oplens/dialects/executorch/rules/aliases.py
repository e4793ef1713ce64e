"""`arg_meta`, its aliases, and the kernel keys that they expand to."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from oplens.dialects.executorch.model import Binding
from oplens.engine.edit.repairs import Repairs
from oplens.engine.lint.findings import Finding, correction, one_of, replacement, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens_grammar.executorch.kernel_entry import (
    DIM_ORDER_ALIAS,
    DTYPES,
    TYPE_ALIAS,
    Alias,
    KernelEntry,
    KernelItem,
)
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence, describe, string

_IN_TORCH = ("uint8", "int8", "int16", "int32", "int64", "float32", "float64", "bool")
_TORCH_NAMES = dict(zip(_IN_TORCH, DTYPES, strict=True))
_UNSUPPORTED = ("Half", "BFloat16", "UInt16", "UInt32", "UInt64", "ComplexFloat", "ComplexDouble")


@rule("ET020", "malformed-arg-meta", ERROR, breaks="arg_meta")
def malformed_arg_meta(binding: Binding) -> Iterator[Finding]:
    """`arg_meta` is neither null nor a mapping from arguments to two aliases each.

    Dtypes and dim orders cannot be written in place.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, [0, 1]]}
                                    ^^^^^^
              kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow
    """
    for item in binding.entry.kernels:
        pair = item.node.named.get("arg_meta")
        if pair and pair.value.kind not in ("null", "mapping"):
            place = binding.at(pair.value)
            message = f"`arg_meta` must be `null` or a mapping, but this is {describe(pair.value)}"
            word = string(pair.value)
            is_null = word and word.value.lower() in ("none", "null", "nil")
            yield correction(place, message, "null" if is_null else None)
        for meta in item.arg_meta or ():
            value = meta.value
            if not isinstance(value, Sequence) or len(value.items) != 2:
                place = binding.at(value if value.end > value.start else meta.name)
                yield Finding(place, "expected `[type alias, dim-order alias]`")
                continue
            for part, key in zip(value.items, (TYPE_ALIAS, DIM_ORDER_ALIAS), strict=True):
                if not isinstance(part, Scalar):
                    message = f"name this under `{key}`, and use the name here"
                    yield Finding(binding.at(part), message)


@rule("ET021", "malformed-alias", ERROR, breaks="aliases")
def malformed_alias(binding: Binding) -> Iterator[Finding]:
    """A type alias is not a list, or a dim-order alias is not a flat list of integers.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [[0, 1]]}
                                 ^^^^^^
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow
    """
    entry = binding.entry
    has_meta = any(item.arg_meta is not None for item in entry.kernels)
    tables = {TYPE_ALIAS: bool(entry.arg_metas), DIM_ORDER_ALIAS: bool(entry.value("kernels"))}
    for key, is_read in tables.items():
        pair = entry.pairs.get(key)
        if is_read and pair and not isinstance(pair.value, Mapping):
            message = f"`{key}` must map names to lists, but this is {describe(pair.value)}"
            yield Finding(binding.at_value(pair), message)
    for alias in used_types(entry):
        if not isinstance(alias.value, Sequence):
            yield _not_a_list(binding, alias, "dtypes")
    for alias in entry.dim_order_aliases.values() if has_meta else ():
        word = string(alias.value)
        # The generator takes a string of digits, one by one.
        if not isinstance(alias.value, Sequence) and not (word and word.value.isdecimal()):
            yield _not_a_list(binding, alias, "integers")
        for item in alias.items:
            if not _is_integer(item):
                message = f"a dim order is a flat list of integers, but this is {describe(item)}"
                repairs: Repairs = ()
                if _is_flow(item) and _is_flow(alias.value) and len(alias.items) == 1:
                    flat = entry.block.text[item.start : item.end]
                    repairs = (replacement(binding.at(alias.value), flat, safe=True),)
                yield Finding(binding.at(item), message, repairs=repairs)


def _is_flow(node: Node) -> bool:
    return isinstance(node, Sequence) and node.flow


def _not_a_list(binding: Binding, alias: Alias, content: str) -> Finding:
    value = alias.value
    message = f"{quoted(alias.name.value)} must be a list of {content}, but is {describe(value)}"
    if not isinstance(value, Scalar) or value.kind == "null":
        return Finding(binding.at(alias.name), message)
    return correction(binding.at(value), message, f"[{value.value}]")


def _is_integer(node: Node) -> bool:
    """Whether Python's `int` takes it."""
    if isinstance(node, Scalar) and node.kind == "string":
        return node.value.strip().lstrip("+-").isdecimal()
    return node.kind in ("number", "boolean")


@rule("ET022", "undefined-alias", ERROR, needs="keys arg_meta aliases", breaks="aliases")
def undefined_alias(binding: Binding) -> Iterator[Finding]:
    """`arg_meta` uses an alias that its own entry does not define.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T1, D0]}
                                ^^
              kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow
    """
    for key, defined, uses in binding.entry.alias_tables:
        for word in (each for each in uses if each.value not in defined):
            place, fault = binding.at(word.word), f"no {quoted(word.value)} under `{key}`"
            if key == TYPE_ALIAS and word.value in DTYPES:
                yield Finding(place, f"{fault}; a dtype cannot stand here, only an alias for it")
            else:
                meant = next(iter(defined)) if len(defined) == 1 else word.value
                yield unknown_word(place, meant, fault, defined, "define it in this entry")


@rule("ET023", "unsupported-dtype", ERROR, needs="arg_meta", breaks="dtypes")
def unsupported_dtype(binding: Binding) -> Iterator[Finding]:
    """A type alias that a kernel uses has a dtype for which there is no kernel key.

    There are keys for Byte, Char, Short, Int, Long, Float, Double and Bool. A catch-all kernel
    serves the other dtypes.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Half]}
                            ^^^^
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow
    """
    for item in (item for alias in used_types(binding.entry) for item in alias.items):
        if not isinstance(item, Scalar):
            yield Finding(binding.at(item), f"expected a dtype, but this is {describe(item)}")
        elif item.value not in DTYPES:
            place, name = binding.at(item.word), item.value
            fault, advice = f"no kernel key has the dtype {quoted(name)}", f"use {one_of(DTYPES)}"
            bare = name.removeprefix("torch.").rpartition("::")[2]
            meant = _TORCH_NAMES.get(bare.lower(), bare)
            is_real = meant in _UNSUPPORTED or meant[-1:].isdigit()
            yield unknown_word(place, meant, fault, () if is_real else DTYPES, advice)


@rule("ET024", "several-kernel-keys", ERROR, needs="kernels arg_meta aliases")
def several_kernel_keys(binding: Binding) -> Iterator[Finding]:
    """An operator has more than one kernel key.

    A kernel has one key for each combination of the dtypes of its aliases, and a catch-all has
    one. The generator never takes the same key twice, and fails to write the headers for an
    operator with several. If you run it only with `--generate sources`, ignore this rule for keys
    that differ.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float, Double]}
                           ^^^^^^^^^^^^^^^
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow
    """
    entry = binding.entry
    keyed = [item for item in entry.kernels if key_count(entry, item)]
    for item in keyed:
        place = binding.at(item.name.word if item.name else item.node)
        if item is not keyed[0]:
            message = "the generator writes headers only for an operator with one kernel key"
            if item.arg_meta is None and keyed[0].arg_meta is None:
                message = "this operator already has a catch-all kernel"
            related = ((binding.at(keyed[0].name or keyed[0].node), "the first kernel is here"),)
            yield Finding(place, message, related)
        elif key_count(entry, item) > 1:
            alias = next(each for each in _types_of(entry, item) if len(each.items) > 1)
            message = (
                f"{quoted(alias.name.value)} makes a kernel key for each of its dtypes, but the"
                " generator writes headers only for an operator with one"
            )
            yield Finding(binding.at(alias.value), message, ((place, "used by this kernel"),))


def key_count(entry: KernelEntry, item: KernelItem) -> int:
    return prod(len(alias.items) for alias in _types_of(entry, item))


def _types_of(entry: KernelEntry, *items: KernelItem) -> list[Alias]:
    metas = (meta for item in items for meta in item.arg_meta or ())
    names = dict.fromkeys(meta.type_alias.value for meta in metas if meta.type_alias)
    return [entry.type_aliases[name] for name in names if name in entry.type_aliases]


def used_types(entry: KernelEntry) -> list[Alias]:
    return _types_of(entry, *entry.kernels)

"""The parts of a kernel key that the generator accepts, but that do not do what they say."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.executorch.model import Binding
from oplens.dialects.executorch.rules.aliases import used_types
from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding, one_of, unknown_word
from oplens.engine.lint.rules import WARNING, rule
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar, Sequence


@rule("ET025", "arg-meta-not-an-argument", WARNING, needs="func")
def arg_meta_not_an_argument(binding: Binding) -> Iterator[Finding]:
    """A name in `arg_meta` is not an argument of the operator.

    The generator does not look at the names, and builds the key all the same.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {slef: [T0, D0]}
                         ^^^^
              kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [0, 1]}
          kernels:
            - arg_meta: {self: [T0, D0]}
              kernel_name: lamp::glow
    """
    if binding.schema is None:
        return
    names = [each.name for each in binding.schema.arguments if each.name]
    for item in binding.entry.kernels:
        given = {meta.name.value for meta in item.arg_meta or ()}
        for word in (meta.name.word for meta in item.arg_meta or ()):
            if word.text not in names:
                fault = f"{quoted(binding.entry.name)} has no argument {quoted(word.text)}"
                advice = f"it has {one_of(names, 'and')}" if names else ""
                yield unknown_word(binding.at(word), word.text, fault, set(names) - given, advice)


@rule("ET026", "unused-alias", WARNING, needs="keys kernels arg_meta aliases")
def unused_alias(binding: Binding) -> Iterator[Finding]:
    """No `arg_meta` of the entry uses an alias, so it restricts nothing.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float], T1: [Int]}
                                    ^^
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
    for key, defined, uses in binding.entry.alias_tables:
        used = {word.value for word in uses}
        for name, alias in defined.items():
            if name not in used:
                repairs = mend(f"Remove {quoted(name)}", binding.draft.remove(key, name))
                message = f"no `arg_meta` of this entry uses {quoted(name)}"
                yield Finding(binding.at(alias.name.word), message, repairs=repairs)


@rule("ET027", "empty-type-alias", WARNING)
def empty_type_alias(binding: Binding) -> Iterator[Finding]:
    """A type alias has no dtypes, so the kernels that use it are dropped.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: []}
                           ^^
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
    for alias in used_types(binding.entry):
        if isinstance(alias.value, Sequence) and not alias.items:
            message = f"{quoted(alias.name.value)} is empty, so its kernel is never registered"
            yield Finding(binding.at(alias.value), message)


@rule("ET028", "impossible-dim-order", WARNING, needs="aliases")
def impossible_dim_order(binding: Binding) -> Iterator[Finding]:
    """A dim order does not list each dimension once, counting from 0, so no tensor matches it.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          type_alias: {T0: [Float]}
          dim_order_alias: {D0: [1, 2]}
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
    for alias in binding.entry.dim_order_aliases.values():
        written = [item.value for item in alias.items if isinstance(item, Scalar)]
        if len(written) == len(alias.items) and set(written) != set(map(str, range(len(written)))):
            message = f"no tensor has this dim order; list each of 0 to {len(written) - 1} once"
            yield Finding(binding.at(alias.value), message)

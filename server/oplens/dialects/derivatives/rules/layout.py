"""The keys of an entry, and the kinds of their values."""

from collections.abc import Iterator
from typing import NamedTuple

from oplens.dialects.derivatives.keys import KEYS
from oplens.engine.lint.findings import Finding, Place, replacement, unknown_word
from oplens.engine.lint.key_faults import missing_keys, mistyped_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.engine.spelling import closest
from oplens.pytorch.derivatives.reading import is_truthy
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.aten.derivative import DEFAULT, OUTPUTS, DerivativeEntry
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, describe


class Written(NamedTuple):
    entry: DerivativeEntry
    node: Mapping
    profile: Profile

    def at(self, node: Node) -> Place:
        return Place(self.entry.block, node.span)

    def at_value(self, pair: Pair) -> Place:
        return self.at(pair.value_or_key)


@rule("DV001", "missing-derivative-name", ERROR)
def missing_derivative_name(written: Written) -> Iterator[Finding]:
    """An entry has no `name`, or its value is not a signature.

    Bad:
        - func: glow(Tensor self) -> Tensor
          ^^^^
          self: grad

    Good:
        - name: glow(Tensor self) -> Tensor
          self: grad
    """
    block, node = written.entry.block, written.node
    yield from (fault.finding for fault in mistyped_keys(KEYS, block, node))
    for fault in missing_keys(KEYS, block, node):
        if func := node.named.get("func"):
            place = written.at(func.key)
            repairs = (replacement(place, "name", safe=False),)
            yield Finding(place, "here the signature goes under `name`", repairs=repairs)
        else:
            yield fault.finding


@rule("DV002", "formula-not-text", ERROR)
def formula_not_text(written: Written) -> Iterator[Finding]:
    """A formula is not a string, or `dispatch` does not hold tables of formulas.

    YAML reads a formula that starts with `{` or `[`, or is just a number, as something else.

    Bad:
        - name: glow(Tensor self) -> Tensor
          self: 0
                ^

    Good:
        - name: glow(Tensor self) -> Tensor
          self: zeros_like(grad)
    """
    entry = written.entry
    holders = [table.pair for table in entry.tables if table.pair]
    holders += [entry.pairs["dispatch"]] if "dispatch" in entry.pairs else []
    mappings = [] if holders else [written.node]
    for pair in holders:
        if isinstance(pair.value, Mapping):
            mappings.append(pair.value)
        else:
            message = f"expected indented `key: value` lines, but this is {describe(pair.value)}"
            yield Finding(written.at_value(pair), message)
    for pair in (pair for mapping in mappings for pair in mapping.pairs):
        if pair.key.kind != "string":
            message = f"YAML reads this as {describe(pair.key)}; quote it"
            yield Finding(written.at(pair.key), message)
    for names, pair, value in (each for table in entry.tables for each in table.formulas):
        if value:
            continue
        fault = f"expected a formula, but this is {describe(pair.value)}"
        name, fixed_keys = names[0].text, [OUTPUTS, "dispatch"]
        if name == OUTPUTS:
            yield Finding(written.at(pair.key), f"`{OUTPUTS}` goes beside `dispatch`, not in it")
        elif pair.value.kind in ("list", "mapping") and closest(name, fixed_keys):
            yield unknown_word(written.at(pair.key), name, fault, fixed_keys)
        else:
            advice = "" if pair.value.kind == "null" else "; quote it"
            yield Finding(written.at_value(pair), fault + advice)


@rule("DV003", "unknown-autograd-key", ERROR)
def unknown_autograd_key(written: Written) -> Iterator[Finding]:
    """A table under `dispatch` is for neither `Default` nor a backend's autograd key.

    Bad:
        - name: glow(Tensor self) -> Tensor
          dispatch:
            CUDA:
            ^^^^
              self: grad

    Good:
        - name: glow(Tensor self) -> Tensor
          dispatch:
            AutogradCUDA:
              self: grad
    """
    known = [DEFAULT, *written.profile.autograd_keys]
    for key, pair, _ in written.entry.tables:
        if pair and key not in known and isinstance(pair.value, Mapping):
            word = f"Autograd{key}" if f"Autograd{key}" in known else key
            fault, advice = f"unknown autograd key {quoted(key)}", "use `Default` or `Autograd…`"
            yield unknown_word(written.at(pair.key), word, fault, known, advice)


@rule("DV004", "invalid-output-differentiability", ERROR)
def invalid_output_differentiability(written: Written) -> Iterator[Finding]:
    """`output_differentiability` is neither a list of flags nor a list of one C++ condition.

    Bad:
        - name: glow(Tensor self) -> Tensor
          output_differentiability: True
                                    ^^^^
          self: grad

    Good:
        - name: glow(Tensor self) -> Tensor
          output_differentiability: [True]
          self: grad
    """
    pair = written.entry.pairs.get(OUTPUTS)
    if pair is None or pair.value.kind == "null":
        return
    value = pair.value
    if isinstance(value, Sequence):
        conditions = [each for each in value.items if each.kind == "string"]
        if conditions and len(value.items) > 1:
            message = "a condition must be the only item; with several returns, use `True`/`False`"
            yield Finding(written.at(conditions[0]), message)
    elif is_truthy(value) or "dispatch" in written.entry.pairs:
        place = written.at(value)
        text = written.entry.block.text[value.start : value.end]
        message = f"expected a list in brackets, but this is {describe(value)}"
        repair = replacement(place, f"[{text}]", safe=False)
        yield Finding(place, message, repairs=(repair,) if isinstance(value, Scalar) else ())


@rule("DV005", "ignored-derivative-key", WARNING)
def ignored_derivative_key(written: Written) -> Iterator[Finding]:
    """The generator passes over a line: a formula beside `dispatch`, or a flag without brackets.

    Bad:
        - name: glow(Tensor self) -> Tensor
          result: auto_linear
          ^^^^^^
          dispatch:
            Default:
              self: grad

    Good:
        - name: glow(Tensor self) -> Tensor
          dispatch:
            Default:
              self: grad
              result: auto_linear
    """
    pairs, value = written.entry.pairs, written.entry.value(OUTPUTS)
    if "dispatch" in pairs:
        for key in pairs.keys() - {"name", "dispatch", OUTPUTS}:
            fault = f"beside `dispatch`, {quoted(key)} is ignored"
            advice = "move it into a table"
            yield unknown_word(written.at(pairs[key].key), key, fault, [OUTPUTS], advice)
    elif value and value.kind == "boolean" and not is_truthy(value):
        repair = replacement(written.at(value), "[False]", safe=False)
        yield Finding(written.at(value), "without brackets this is ignored", (), (repair,))

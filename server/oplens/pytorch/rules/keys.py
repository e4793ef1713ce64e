"""The keys of an entry, and their simple values."""

from collections.abc import Collection, Iterator

from oplens.engine.edit.repairs import Repairs, mend
from oplens.engine.lint.findings import Finding, correction, one_of, unknown_word
from oplens.engine.lint.key_faults import missing_keys, mistyped_keys, unknown_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.keys import KEYS
from oplens.pytorch.operators import Operator, has_wrong_kind
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries
from oplens.pytorch.repairs.entries import draft_of, value_repairs
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar, describe, string

VARIANTS = ("function", "method")
USUAL_VARIANTS = frozenset({*VARIANTS, "function, method", "method, function"})
CATEGORIES = ("factory", "like", "new", "dummy")


@rule("NF001", "unknown-key", ERROR, when="faults")
def unknown_key(op: Operator) -> Iterator[Finding]:
    """An entry has a key that torchgen does not know.

    Bad:
        - func: glow(Tensor self) -> Tensor
          variant: method
          ^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: method
    """
    for fault in unknown_keys(KEYS, op.entry.block, op.entry.node):
        pair = fault.pair
        if fault.name.partition(",")[0] not in op.profile.dispatch_keys:
            yield fault.finding
            continue
        repairs: Repairs = ()
        if isinstance(pair.key, Scalar) and (kernel := string(pair.value)):
            rest = draft_of(op).remove(fault.section.node.pairs.index(pair))
            moved = entries.with_kernel(rest, pair.key.value, kernel.value)
            repairs = mend("Move it under `dispatch`", moved)
        message = f"{quoted(fault.name)} is a dispatch key; indent it under `dispatch:`"
        yield Finding(op.at(pair.key), message, repairs=repairs)


@rule("NF002", "missing-func", ERROR, when="faults")
def missing_func(op: Operator) -> Iterator[Finding]:
    """An entry has no `func`.

    Bad:
        - func: glow(Tensor self) -> Tensor
        - variants: method
          ^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: method
    """
    for section, _, finding in missing_keys(KEYS, op.entry.block, op.entry.node):
        # A signature under an unknown first key is reported with that key.
        if not op.entry.func or next(iter(section.pairs), "func") in KEYS:
            yield finding._replace(
                message=f"{finding.message}, or remove the `-` to join the entry above"
            )


@rule("NF003", "wrong-value-kind", ERROR, when="faults")
def wrong_value_kind(op: Operator) -> Iterator[Finding]:
    """A key has the wrong kind of value, such as a list where a string belongs.

    Bad:
        - func: glow(Tensor self) -> Tensor
          variants: [function, method]
                    ^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: function, method
    """
    for fault in mistyped_keys(KEYS, op.entry.block, op.entry.node):
        if has_wrong_kind(fault.name, fault.pair.value):
            yield fault.finding._replace(repairs=value_repairs(op, fault.name, fault.pair.value))


@rule("NF004", "unknown-variant", ERROR, when="odd-variants", breaks="variants")
def unknown_variant(op: Operator) -> Iterator[Finding]:
    """`variants` holds something other than `function` and `method`.

    The two are separated by a comma and exactly one space.

    Bad:
        - func: glow(Tensor self) -> Tensor
          variants: function,method
                    ^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: function, method
    """
    value = op.entry.string("variants")
    if value is None or value.value in USUAL_VARIANTS:
        return
    words = value.words(", ")
    parts = value.value.replace(",", " ").split()
    if parts and set(parts) <= set(VARIANTS) and tuple(parts) != op.variants:
        tidy = ", ".join(parts)
        message = f"separate variants with `, `: {quoted(tidy)}"
        yield correction(op.at(value.word), message, tidy, safe=True)
        return
    for word in words:
        if word.text not in VARIANTS:
            fault = f"unknown variant {quoted(word.text)}"
            yield unknown_word(op.at(word), word.text, fault, VARIANTS, f"use {one_of(VARIANTS)}")


@rule("NF005", "unknown-device-check", ERROR, when="device_check", breaks="device_check")
def unknown_device_check(op: Operator) -> Iterator[Finding]:
    """`device_check` is neither `NoCheck` nor `ExactSame`.

    Bad:
        - func: glow(Tensor self) -> Tensor
          device_check: Skip
                        ^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          device_check: NoCheck
    """
    return _unless_known(op, "device_check", op.profile.device_checks, "unknown device check {}")


def _unless_known(op: Operator, key: str, known: Collection[str], fault: str) -> Iterator[Finding]:
    """`fault` has `{}` in place of the value."""
    value = op.entry.string(key)
    if value and value.value not in known:
        fault = fault.format(quoted(value.value))
        yield unknown_word(op.at(value.word), value.value, fault, known, f"use {one_of(known)}")


@rule("NF006", "foreach-device-check", ERROR, when="foreach", needs="device_check")
def foreach_device_check(op: Operator) -> Iterator[Finding]:
    """A `_foreach` operator does not switch the device check off.

    These operators fall back on a slow path for tensors on different devices.

    Bad:
        - func: _foreach_glow(Tensor[] self) -> Tensor[]
                ^^^^^^^^^^^^^

    Good:
        - func: _foreach_glow(Tensor[] self) -> Tensor[]
          device_check: NoCheck
    """
    if op.text("device_check") != "NoCheck":
        message = "a `_foreach` operator needs `device_check: NoCheck`"
        repairs = entries.set_key(op, "device_check", "NoCheck")
        yield Finding(op.at_value("device_check"), message, repairs=repairs)


@rule("NF007", "out-as-method", ERROR, when="odd-method", needs="variants func", breaks="variants")
def out_as_method(op: Operator) -> Iterator[Finding]:
    """An out overload is declared as a method.

    Bad:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          variants: function, method
                              ^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    methods = [word for word in op.entry.words("variants") if word.text == "method"]
    if methods and op.schema.outs:
        message = "an out overload can only be a function; remove `method`"
        yield Finding(op.at(methods[0]), message, (), entries.remove_word(op, "variants", "method"))


@rule("NF008", "method-in-module", ERROR, when="python_module", needs="variants", breaks="variants")
def method_in_module(op: Operator) -> Iterator[Finding]:
    """An operator in a `python_module` is declared as a method.

    Bad:
        - func: glow(Tensor self) -> Tensor
          python_module: nn
          variants: function, method
                              ^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          python_module: nn
    """
    if "method" in op.variants and op.entry.string("python_module"):
        word = next(word for word in op.entry.words("variants") if word.text == "method")
        message = "an operator in a Python module cannot be a method; remove one of the two"
        related = ((op.at_key("python_module"), "the module is set here"),)
        no_method = entries.remove_word(op, "variants", "method")
        no_module = entries.remove_key(op, "python_module")
        # An operator that is only a method was meant to be one.
        repairs = no_module + no_method if len(op.variants) == 1 else no_method + no_module
        yield Finding(op.at(word), message, related, repairs)


@rule("NF009", "no-default-to-drop", ERROR, when="cpp_no_default_args", needs="func")
def no_default_to_drop(op: Operator) -> Iterator[Finding]:
    """`cpp_no_default_args` names something that is not an argument with a default.

    Bad:
        - func: glow(Tensor self, int level) -> Tensor
          cpp_no_default_args: ['level']
                                 ^^^^^

    Good:
        - func: glow(Tensor self, int level=1) -> Tensor
          cpp_no_default_args: ['level']
    """
    key = "cpp_no_default_args"
    if key in op.faults:
        return
    defaulted = [each.name or "" for each in op.schema.arguments if each.default]
    for item in op.entry.items(key):
        name = string(item)
        if name is None:
            yield Finding(op.at(item), f"expected an argument's name, but this is {describe(item)}")
        elif name.value == "options" and op.schema.tensor_options:
            message = "the default of the tensor options cannot be dropped"
            yield Finding(op.at(item), message, (), entries.remove_item(op, key, name.value))
        elif name.value not in defaulted:
            exists = any(each.name == name.value for each in op.schema.arguments)
            fault = f"{quoted(name.value)} {'has no default' if exists else 'is not an argument'}"
            candidates = [] if exists else defaulted
            found = unknown_word(op.at(name.word), name.value, fault, candidates, "remove it here")
            yield found.or_else(entries.remove_item(op, key, name.value))


@rule("NF010", "const-ref-on-out", ERROR, when="use_const_ref_for_mutable_tensors", needs="func")
def const_ref_on_out(op: Operator) -> Iterator[Finding]:
    """An out overload sets `use_const_ref_for_mutable_tensors`.

    Bad:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          use_const_ref_for_mutable_tensors: True
          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    key = "use_const_ref_for_mutable_tensors"
    refused = behaviours.CONST_REF_OUT_REFUSED in op.profile.behaviours
    if refused and op.schema.outs and op.flag(key):
        message = "out arguments are always mutable references; remove this line"
        yield Finding(op.at_key(key), message, repairs=entries.remove_key(op, key))


@rule("NF011", "unknown-python-module", WARNING, when="python_module")
def unknown_python_module(op: Operator) -> Iterator[Finding]:
    """`python_module` names a module for which no bindings are generated.

    torchgen accepts any name, and the operator is then missing from Python's `torch` API.

    Bad:
        - func: glow(Tensor self) -> Tensor
          python_module: linlag
                         ^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          python_module: linalg
    """
    fault = "no bindings are generated for the module {}"
    return _unless_known(op, "python_module", op.profile.python_modules, fault)


@rule("NF012", "unknown-category", WARNING, when="category_override")
def unknown_category(op: Operator) -> Iterator[Finding]:
    """`category_override` has a value that the generators ignore.

    Bad:
        - func: glow(Tensor self) -> Tensor
          category_override: dumy
                             ^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          category_override: dummy
    """
    return _unless_known(op, "category_override", CATEGORIES, "the category {} has no effect")

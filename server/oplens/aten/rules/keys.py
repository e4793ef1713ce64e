"""The keys of an entry, and their simple values."""

from collections.abc import Iterator

from oplens.aten.keys import KEYS
from oplens.aten.operators import Operator, has_wrong_kind
from oplens.aten.profiles import behaviours
from oplens.aten.repairs import entries
from oplens.aten.repairs.entries import draft_of
from oplens.aten.repairs.values import value_repairs
from oplens.engine.checks import ERROR, WARNING, Finding, one_of, replacement, rule, unknown_word
from oplens.engine.repairs import Repairs, mend
from oplens.engine.spelling import closest
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Pair, Scalar, describe, string

VARIANTS = ("function", "method")
USUAL_VARIANTS = frozenset({*VARIANTS, "function, method", "method, function"})
CATEGORIES = ("factory", "like", "new", "dummy")


@rule("NF001", "unknown-key", ERROR, when="faults")
def unknown_key(op: Operator) -> Iterator[Finding]:
    """An entry has a key that torchgen does not know.

    Bad:
        - func: glow(Tensor self) -> Tensor
          variant: method

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: method
    """
    node = op.entry.node
    if not isinstance(node, Mapping) or op.entry.block.parsed.salvaged:
        return
    for pair in node.pairs:
        key = pair.key
        if not isinstance(key, Scalar) or key.value in KEYS or key.value in ("<<", "="):
            continue
        if key.value.partition(",")[0] in op.profile.dispatch_keys:
            message = f"{quoted(key.value)} is a dispatch key; indent it under `dispatch:`"
            yield Finding(op.at(key), message, repairs=_into_table(op, node, pair))
        else:
            yield unknown_word(op.at(key.word), key.value, f"unknown key {quoted(key.value)}", KEYS)


def _into_table(op: Operator, entry: Mapping, line: Pair) -> Repairs:
    index = entry.pairs.index(line)
    if not (isinstance(line.key, Scalar) and (kernel := string(line.value))):
        return ()
    moved = entries.with_kernel(draft_of(op).remove(index), line.key.value, kernel.value)
    return mend("Move it under `dispatch`", moved)


@rule("NF002", "missing-func", ERROR, when="faults")
def missing_func(op: Operator) -> Iterator[Finding]:
    """An entry has no `func`.

    Bad:
        - func: glow(Tensor self) -> Tensor
        - variants: method

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: method
    """
    node = op.entry.node
    if not isinstance(node, Mapping) or "func" in node.named or op.entry.block.parsed.salvaged:
        return
    keys = [pair.key for pair in node.pairs]
    unknown = [key for key in keys if isinstance(key, Scalar) and key.value not in KEYS]
    is_misspelt = any(
        closest(key.value, KEYS) == "func" or (op.entry.func and key is keys[0]) for key in unknown
    )
    if not is_misspelt:
        message = "this entry has no `func`; add one, or remove the `-` to join the entry above"
        yield Finding(op.at(keys[0] if keys else node), message)


@rule("NF003", "wrong-value-kind", ERROR, when="faults")
def wrong_value_kind(op: Operator) -> Iterator[Finding]:
    """A key has the wrong kind of value, such as a list where a string belongs.

    Bad:
        - func: glow(Tensor self) -> Tensor
          variants: [function, method]

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: function, method
    """
    if op.entry.block.parsed.salvaged:
        return
    for key, pair in op.entry.pairs.items():
        if key not in KEYS or not has_wrong_kind(key, pair.value):
            continue
        place = op.at_value(key)
        message = f"`{key}` must be {KEYS[key].expected}, but this is {describe(pair.value)}"
        yield Finding(place, message, repairs=value_repairs(op, key, pair.value))


@rule("NF004", "unknown-variant", ERROR, when="odd-variants", breaks="variants")
def unknown_variant(op: Operator) -> Iterator[Finding]:
    """`variants` holds something other than `function` and `method`.

    The two are separated by a comma and exactly one space.

    Bad:
        - func: glow(Tensor self) -> Tensor
          variants: function,method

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
        place, tidy = op.at(value.word), ", ".join(parts)
        repair = replacement(place, tidy, safe=True)
        yield Finding(place, f"separate variants with `, `: {quoted(tidy)}", repairs=(repair,))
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

    Good:
        - func: glow(Tensor self) -> Tensor
          device_check: NoCheck
    """
    value, known = op.entry.string("device_check"), op.profile.device_checks
    if value and value.value not in known:
        fault = f"unknown device check {quoted(value.value)}"
        yield unknown_word(op.at(value.word), value.value, fault, known, f"use {one_of(known)}")


@rule("NF006", "foreach-device-check", ERROR, when="foreach", needs="device_check")
def foreach_device_check(op: Operator) -> Iterator[Finding]:
    """A `_foreach` operator does not switch the device check off.

    These operators fall back on a slow path for tensors on different devices.

    Bad:
        - func: _foreach_glow(Tensor[] self) -> Tensor[]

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

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    for word in op.entry.words("variants") if op.schema.outs else ():
        if word.text == "method":
            message = "an out overload can only be a function; remove `method`"
            yield Finding(op.at(word), message, (), entries.remove_word(op, "variants", "method"))
            return


@rule("NF008", "method-in-module", ERROR, when="python_module", needs="variants", breaks="variants")
def method_in_module(op: Operator) -> Iterator[Finding]:
    """An operator in a `python_module` is declared as a method.

    Bad:
        - func: glow(Tensor self) -> Tensor
          python_module: nn
          variants: function, method

    Good:
        - func: glow(Tensor self) -> Tensor
          python_module: nn
    """
    if "method" in op.variants and op.entry.string("python_module"):
        word = next(word for word in op.entry.words("variants") if word.text == "method")
        message = "an operator in a Python module cannot be a method; remove one of the two"
        related = ((op.at_key("python_module"), "the module is set here"),)
        repairs = entries.remove_word(op, "variants", "method")
        repairs += entries.remove_key(op, "python_module")
        yield Finding(op.at(word), message, related, repairs[:: 1 if op.variants[1:] else -1])


@rule("NF009", "no-default-to-drop", ERROR, when="cpp_no_default_args", needs="func")
def no_default_to_drop(op: Operator) -> Iterator[Finding]:
    """`cpp_no_default_args` names something that is not an argument with a default.

    Bad:
        - func: glow(Tensor self, int level) -> Tensor
          cpp_no_default_args: ['level']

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

    Good:
        - func: glow(Tensor self) -> Tensor
          python_module: linalg
    """
    value, known = op.entry.string("python_module"), op.profile.python_modules
    if value and value.value not in known:
        fault = f"no bindings are generated for the module {quoted(value.value)}"
        yield unknown_word(op.at(value.word), value.value, fault, known, f"use {one_of(known)}")


@rule("NF012", "unknown-category", WARNING, when="category_override")
def unknown_category(op: Operator) -> Iterator[Finding]:
    """`category_override` has a value that the generators ignore.

    Bad:
        - func: glow(Tensor self) -> Tensor
          category_override: dumy

    Good:
        - func: glow(Tensor self) -> Tensor
          category_override: dummy
    """
    value = op.entry.string("category_override")
    if value and value.value not in CATEGORIES:
        fault = f"the category {quoted(value.value)} has no effect"
        advice = f"use {one_of(CATEGORIES)}"
        yield unknown_word(op.at(value.word), value.value, fault, CATEGORIES, advice)

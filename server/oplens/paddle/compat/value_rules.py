"""The kinds of values. Most are read only for an operator that the generator knows."""

from collections.abc import Iterator

from oplens.engine.checks import ERROR, Finding, replacement, rule
from oplens.paddle.compat.entry import Fault, is_iterable, members_of, pairs_of
from oplens.paddle.compat.folder import Subject
from oplens.paddle.compat.vocabulary import KEYS, RENAMINGS, TENSOR_ATTRIBUTES
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Node, Pair, describe, string


@rule("PD205", "wrong-compat-value", ERROR)
def wrong_compat_value(subject: Subject) -> Iterator[Fault]:
    """A key has the wrong kind of value.

    Bad:
        - op : glow
          extra :

    Good:
        - op : glow
          extra :
            attrs : [bool use_lamp = false]
    """
    entry = subject.entry

    def wrong(name: str, pair: Pair, kind: str, is_refused: bool) -> Fault:
        place, text = entry.at_value(pair), string(pair.value)
        message = f"{quoted(name)} must be a {kind}, but this is {describe(pair.value)}"
        is_bare = kind == "list" and text and text.source is None
        repairs = (replacement(place, f"[{text.value}]", safe=False),) if text and is_bare else ()
        return Fault(is_refused, Finding(place, message, repairs=repairs))

    for table, key, pair in entry.keyed():
        path = f"{table}.{key}" if table else key
        if path in KEYS and pair.value.kind != KEYS[path].kind:
            yield wrong(key, pair, KEYS[path].kind, _is_refused(subject, path, pair.value))
    attributes = _attribute_names(subject)
    for table in TENSOR_ATTRIBUTES:
        for name, pair in pairs_of(entry.value(table)).items():
            if pair.value.kind != "mapping":
                yield wrong(name, pair, "mapping", name in attributes)
    tensors = {name for _, op in subject.generated for name in (*op.input_names, *op.output_names)}
    for table in (*RENAMINGS, "get_expected_kernel_type"):
        for name, pair in pairs_of(entry.value(table)).items():
            if pair.value.kind != "string":
                yield wrong(
                    name, pair, "string", table in ("inputs", "outputs") and name in tensors
                )
    for table in ("manual_signature", "get_expected_kernel_type"):
        for item in members_of(entry.value(table)):
            if not (text := string(item)) or not text.value:
                yield Fault(entry.is_recent, Finding(entry.at(item), "write an operator's name"))


def _attribute_names(subject: Subject) -> set[str]:
    return {each.name.text for op in subject.configured() for each in op.signature.attributes}


def _is_refused(subject: Subject, path: str, value: Node) -> bool:
    entry, text = subject.entry, string(value)
    names = {text.value} if text else {each.text for each in entry.words(path)}
    match path:
        case "op":
            return True
        case "extra":
            return not is_iterable(value) or "attrs" in (text.value if text else names)
        case "extra.attrs":
            return bool(text.value) if text else not is_iterable(value)
        case "backward":
            readers = ("drop_empty_grad", "get_expected_kernel_type") if entry.is_recent else ()
            is_read = any(entry.value(each) for each in ("extra.attrs", *readers))
            return is_read or any(op.backward_name for _, op in subject.generated)
        case "inputs" | "attrs" | "outputs":
            is_empty = is_iterable(value) and not any(names)
            return bool(subject.generated) and not is_empty
    if not entry.is_recent:
        return False
    match path:
        case "get_expected_kernel_type":
            return True
        case "manual_signature":
            return not is_iterable(value)
        case "extra.inputs" | "extra.outputs":
            return bool(subject.generated) and not is_iterable(value)
        case "scalar" | "int_array" if value.kind != "null":
            attributes = _attribute_names(subject)
            return bool(attributes & names if is_iterable(value) else attributes)
    return False

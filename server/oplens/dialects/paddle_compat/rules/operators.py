"""An entry against the operators that it is about."""

import re
from collections.abc import Iterator

from oplens.dialects.paddle_compat.folder import Subject
from oplens.dialects.paddle_compat.keys import (
    COMPAT_KEYS,
    ELEMENT_TYPES,
    RENAMINGS,
    TENSOR_ATTRIBUTES,
)
from oplens.dialects.paddle_compat.model import is_iterable, members_of, refused_if
from oplens.engine.lint.findings import Finding, one_of, unknown_word
from oplens.engine.lint.key_faults import KeyFault, mistyped_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens_grammar.paddle.entry import pairs_of
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import string


@rule("PD205", "wrong-compat-value", ERROR)
def wrong_compat_value(subject: Subject) -> Iterator[Finding]:
    """A key has the wrong kind of value.

    Bad:
        - op : glow
          extra :
          ^^^^^

    Good:
        - op : glow
          extra :
            attrs : [bool use_lamp = false]
    """
    entry = subject.entry
    for fault in mistyped_keys(COMPAT_KEYS, entry.block, entry.node):
        finding = fault.finding
        if fault.pair.value.kind == "list" and fault.path != "backward":
            # One name belongs here, so the list does not mean its items with commas between.
            finding = finding._replace(repairs=())
        yield refused_if(_is_refused(subject, fault), finding)
    for table in ("manual_signature", "get_expected_kernel_type"):
        for item in members_of(entry.value(table)):
            if not (text := string(item)) or not text.value:
                finding = Finding(entry.at(item), "write an operator's name")
                yield refused_if(entry.is_recent, finding)


def _attribute_names(subject: Subject) -> set[str]:
    return {each.name.text for op in subject.configured() for each in op.signature.attributes}


def _is_refused(subject: Subject, fault: KeyFault) -> bool:
    if fault.section.path in TENSOR_ATTRIBUTES:
        return fault.name in _attribute_names(subject)
    if fault.section.path in ("inputs", "outputs"):
        return any(fault.name in op.input_names + op.output_names for _, op in subject.generated)
    entry, path, value = subject.entry, fault.path, fault.pair.value
    text = string(value)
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


@rule("PD206", "wrong-tensor-attribute", ERROR)
def wrong_tensor_attribute(subject: Subject) -> Iterator[Finding]:
    """`scalar` or `int_array` names an attribute of another type, or a wrong type of element.

    Bad:
        - op : glow
          scalar :
            level : {support_tensor : true}
            ^^^^^
        #- ops.yaml
        - {op : glow, args : "(Tensor x, int level)", output : Tensor, invoke : shine(x)}

    Good:
        - op : glow
          scalar :
            level : {support_tensor : true}
        #- ops.yaml
        - {op : glow, args : "(Tensor x, Scalar level)", output : Tensor, invoke : shine(x)}
    """
    entry = subject.entry
    for table, types in TENSOR_ATTRIBUTES.items():
        for name, pair in pairs_of(entry.value(table)).items():
            declared = [
                (op, each.type)
                for op in subject.configured()
                for each in op.signature.attributes
                if each.name.text == name
            ]
            for op, type_ in [each for each in declared if each[1].text not in types][:1]:
                message = (
                    f"{quoted(name)} is {quoted(type_.text)} in {quoted(op.name)}, "
                    f"but `{table}` is for {one_of(types)}"
                )
                related = ((op.at(type_), "declared here"),)
                yield Finding(entry.at(pair.key), message, related)
            element = pairs_of(pair.value).get("data_type") if table == "int_array" else None
            word = text.value if element and (text := string(element.value)) else ""
            if element and word not in ELEMENT_TYPES:
                fault = f"the elements must be {one_of(ELEMENT_TYPES)}"
                found = unknown_word(entry.at_value(element), word, fault, ELEMENT_TYPES)
                yield refused_if(bool(declared), found)


@rule("PD207", "unknown-compat-gradient", ERROR)
def unknown_compat_gradient(subject: Subject) -> Iterator[Finding]:
    """`backward` lists a gradient that is not in the operator's backward file.

    The generator looks up those of the second and third order, and with `drop_empty_grad` all.

    Bad:
        - op : glow
          backward : glow_grad, glow_double_grad
                                ^^^^^^^^^^^^^^^^
        #- ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x), backward : glow_grad}
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)

    Good:
        - op : glow
          backward : glow_grad
    """
    entry = subject.entry
    names = [each.new for each in entry.gradients]
    if not (entry.is_recent and names):
        return
    for run in subject.folder.runs:
        if run.backward.analysis is None:
            continue
        op = run.forward.named(entry.name)
        needed = names[1:3] if op and op.backward_name else []
        if "drop_empty_grad" in entry.pairs and any(run.backward.named(n.text) for n in names):
            needed = names
        for name in (each for each in needed if not run.backward.named(each.text)):
            place = entry.at(name) if name.text else entry.at_value(entry.pairs["backward"])
            fault = f"{quoted(name.text)} is not among the gradients generated with this operator"
            known = set(run.backward.analysis.families) - run.backward.excluded
            known -= {each.text for each in names}
            yield unknown_word(place, name.text, fault, sorted(known))


@rule("PD208", "unknown-kept-gradient", ERROR)
def unknown_kept_gradient(subject: Subject) -> Iterator[Finding]:
    """`drop_empty_grad` names no output of the gradients that `backward` lists.

    Bad:
        - op : glow
          backward : glow_grad
          drop_empty_grad : [y_grad]
                             ^^^^^^
        #- ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x), backward : glow_grad}
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)

    Good:
        - op : glow
          backward : glow_grad
          drop_empty_grad : [x_grad]
    """
    entry = subject.entry
    pair, words = entry.pairs.get("drop_empty_grad"), entry.words("drop_empty_grad")
    if not (entry.is_recent and pair):
        return
    for run in subject.folder.runs:
        gradients = [op for each in entry.gradients if (op := run.backward.named(each.new.text))]
        if not gradients or not all(op.signature.is_complete for op in gradients):
            continue
        outputs = [name for op in gradients for name in op.output_names]
        owners = one_of(op.name for op in gradients)
        unknown = [each for each in words if each.text not in outputs]
        if not words:
            yield Finding(entry.at_value(pair), f"list outputs of {owners} in brackets")
        for word in unknown:
            fault = f"{quoted(word.text)} is no output of {owners}"
            finding = unknown_word(entry.at(word), word.text, fault, outputs)
            yield refused_if(unknown == words, finding)


@rule("PD209", "incomplete-promotion", ERROR)
def incomplete_promotion(subject: Subject) -> Iterator[Finding]:
    """`complex_promote` has fewer than two inputs.

    Bad:
        - op : glow
          complex_promote : [X]
                            ^^^
        #- ops.yaml
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          infer_meta : {func : GlowInferMeta}
          kernel : {func : glow}

    Good:
        - op : glow
          complex_promote : [X, Y]
    """
    entry = subject.entry
    pair = entry.pairs.get("complex_promote")
    if pair and pair.value.kind != "string" and len(members_of(pair.value)) < 2:
        by_hand = [each.text.removesuffix("_") for each in entry.words("get_expected_kernel_type")]
        is_read = entry.name not in by_hand and any(
            op.pair("kernel") and not op.pair("kernel.data_type") for _, op in subject.generated
        )
        message = "`complex_promote` takes two inputs"
        yield refused_if(entry.is_recent and is_read, Finding(entry.at_value(pair), message))


@rule("PD210", "unknown-compat-argument", WARNING)
def unknown_compat_argument(subject: Subject) -> Iterator[Finding]:
    """A name is no argument of the operator or its gradients, so what is said of it has no effect.

    Operators that the folder does not declare are not checked: many are still written in C++.
    Nor is a folder that lacks some of the operator files.

    Bad:
        - op : glow
          inputs : {y : X}
                    ^
        #- ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x)}
        #- legacy_ops.yaml
        - {op : shine, args : (Tensor x), output : Tensor, invoke : shine_impl(x)}

    Good:
        - op : glow
          inputs : {x : X}
        #- ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x)}
    """
    entry = subject.entry
    if not subject.generated or not subject.is_known:
        return
    names = [name for op in subject.relatives for name in (*op.argument_names, *op.output_names)]
    # The oneDNN operators take extra attributes, whose names are mapped here too.
    extras = {part for each in entry.words("extra.attrs") for part in re.findall(r"\w+", each.text)}
    for name, pair in pairs_of(entry.value("attrs")).items():
        if (old := string(pair.value)) and old.value in extras:
            names.append(name)
    tables = (*RENAMINGS, *TENSOR_ATTRIBUTES, "extra.inputs", "extra.outputs")
    taken = {word.text for table in RENAMINGS for word in entry.words(table)}
    advice = "correct or remove it"
    for word in (each for table in tables for each in entry.words(table)):
        if word.text not in names:
            fault = f"{quoted(entry.name)} has no argument or output {quoted(word.text)}"
            free = [each for each in names if each not in taken] or names
            yield unknown_word(entry.at(word), word.text, fault, free, advice)

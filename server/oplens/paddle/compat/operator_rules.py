"""An entry against the operators that it is about."""

import re
from collections.abc import Iterator

from oplens.engine.checks import ERROR, WARNING, Finding, one_of, rule, unknown_word
from oplens.paddle.compat.entry import Fault, members_of, pairs_of
from oplens.paddle.compat.folder import Subject
from oplens.paddle.compat.vocabulary import ELEMENT_TYPES, RENAMINGS, TENSOR_ATTRIBUTES
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import string


@rule("PD206", "wrong-tensor-attribute", ERROR)
def wrong_tensor_attribute(subject: Subject) -> Iterator[Fault]:
    """`scalar` or `int_array` names an attribute of another type, or a wrong type of element.

    Bad:
        - op : glow
          scalar :
            level : {support_tensor : true}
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
                yield Fault(True, Finding(entry.at(pair.key), message, related))
            element = pairs_of(pair.value).get("data_type") if table == "int_array" else None
            word = text.value if element and (text := string(element.value)) else ""
            if element and word not in ELEMENT_TYPES:
                fault = f"the elements must be {one_of(ELEMENT_TYPES)}"
                found = unknown_word(entry.at_value(element), word, fault, ELEMENT_TYPES)
                yield Fault(bool(declared), found)


@rule("PD207", "unknown-compat-gradient", ERROR)
def unknown_compat_gradient(subject: Subject) -> Iterator[Fault]:
    """`backward` lists a gradient that is not in the operator's backward file.

    The generator looks up those of the second and third order, and with `drop_empty_grad` all.

    Bad:
        - op : glow
          backward : glow_grad, glow_double_grad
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
    for run in subject.folder.runs if entry.is_recent and names else ():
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
            yield Fault(True, unknown_word(place, name.text, fault, sorted(known)))


@rule("PD208", "unknown-kept-gradient", ERROR)
def unknown_kept_gradient(subject: Subject) -> Iterator[Fault]:
    """`drop_empty_grad` names no output of the gradients that `backward` lists.

    Bad:
        - op : glow
          backward : glow_grad
          drop_empty_grad : [y_grad]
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
    for run in subject.folder.runs if pair and entry.is_recent else ():
        gradients = [op for each in entry.gradients if (op := run.backward.named(each.new.text))]
        if not pair or not gradients or not all(op.signature.is_complete for op in gradients):
            continue
        outputs = [name for op in gradients for name in op.output_names]
        owners = one_of(op.name for op in gradients)
        unknown = [each for each in words if each.text not in outputs]
        if not words:
            yield Fault(
                True, Finding(entry.at_value(pair), f"list outputs of {owners} in brackets")
            )
        for word in unknown:
            fault = f"{quoted(word.text)} is no output of {owners}"
            yield Fault(unknown == words, unknown_word(entry.at(word), word.text, fault, outputs))


@rule("PD209", "incomplete-promotion", ERROR)
def incomplete_promotion(subject: Subject) -> Iterator[Fault]:
    """`complex_promote` has fewer than two inputs.

    Bad:
        - op : glow
          complex_promote : [X]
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
        yield Fault(entry.is_recent and is_read, Finding(entry.at_value(pair), message))


@rule("PD210", "unknown-compat-argument", WARNING)
def unknown_compat_argument(subject: Subject) -> Iterator[Fault]:
    """A name is no argument of the operator or its gradients, so what is said of it has no effect.

    Operators that the folder does not declare are not checked: many are still written in C++.
    Nor is a folder that lacks some of the operator files.

    Bad:
        - op : glow
          inputs : {y : X}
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
    for word in (each for table in tables for each in entry.words(table)):
        if word.text not in names:
            fault = f"{quoted(entry.name)} has no argument or output {quoted(word.text)}"
            free = [each for each in names if each not in taken] or names
            yield Fault(False, unknown_word(entry.at(word), word.text, fault, free))

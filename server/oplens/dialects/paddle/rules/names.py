"""Keys whose values must name the entry's own arguments and outputs."""

from collections.abc import Iterator, Sequence

from oplens.engine.lint.findings import Finding, one_of, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.paddle.file_sets import Era, Group
from oplens.paddle.operators import By, Operator
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.nodes import string


def strangers(
    op: Operator, words: Sequence[Word], known: list[str], noun: str, otherwise: str = "remove it"
) -> Iterator[Finding]:
    """`otherwise` is the advice where the known names are too many to list."""
    for word in words:
        if word.text not in known:
            advice = f"use {one_of(known)}" if 0 < len(known) < 5 else otherwise
            fault = f"{quoted(word.text)} is not {noun}" if word.text else "a name is missing here"
            place = op.at(word if word.text else word.span._replace(start=word.span.start - 1))
            yield unknown_word(place, word.text, fault, known, advice)


@rule("PD020", "unknown-paddle-name", ERROR, needs="signature")
def unknown_paddle_name(op: Operator) -> Iterator[Finding]:
    """`optional`, `intermediate`, `no_need_buffer` or `data_transform` names no such tensor.

    Bad:
        - op : glow
          args : (Tensor x, Tensor bias)
          output : Tensor
          invoke : shine(x, bias)
          optional : bais
                     ^^^^

    Good:
        - op : glow
          args : (Tensor x, Tensor bias)
          output : Tensor
          invoke : shine(x, bias)
          optional : bias
    """
    inputs, outputs = op.input_names, op.output_names
    optional = inputs if op.role.era is Era.OF_2022 else inputs + outputs
    # Until late 2024, `local_shape` named the attribute that gives the shape.
    shapes = [each.name.text for each in op.signature.attributes if "shape" in each.name.text]
    for path, known, noun, by in (
        ("optional", optional, "a tensor of this operator", By.PARSER),
        ("intermediate", outputs, "an output", By.PARSER),
        ("no_need_buffer", inputs, "a tensor argument", By.PARSER),
        ("data_transform.skip_transform", inputs, "a tensor argument", By.RECENT_PARSER),
        ("data_transform.support_trans_dtype", inputs, "a tensor argument", By.RECENT_PARSER),
        ("infer_meta.local_shape", outputs + shapes, "an output", By.API),
    ):
        for finding in strangers(op, op.names(path), known, noun):
            yield finding.refused_by(by | By.SENSE)


@rule("PD021", "invalid-alias-pair", ERROR, needs="signature")
def invalid_alias_pair(op: Operator) -> Iterator[Finding]:
    """A pair of `inplace` or `view` does not lead from a tensor argument to an output.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor(out)
          invoke : shine(x)
          inplace : (x -> y)
                          ^

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor(out)
          invoke : shine(x)
          inplace : (x -> out)
    """
    by = By.SENSE if op.role.is_backward else By.SENSE | By.API
    pairs, outputs = op.inplace + op.view, op.signature.outputs
    for finding in (
        *strangers(op, [each.input for each in pairs], op.input_names, "a tensor argument"),
        *strangers(op, [each.output for each in pairs], op.output_names, "an output"),
    ):
        op.faults.add("aliases")
        yield finding.refused_by(by)
    if len(outputs) < 2 or not op.has_kernel or op.role.is_backward:
        return
    lists = [each.name.text for each in outputs if each.type.text == "Tensor[]"]
    for pair in op.view:
        if pair.output.text in lists:
            message = "among several outputs, only a single tensor can be a view"
            yield Finding(op.at(pair.output), message).refused_by(By.API)


@rule("PD022", "unknown-param", ERROR, needs="signature keys")
def unknown_param(op: Operator) -> Iterator[Finding]:
    """`param` names something that is not an argument. The generators pass it on as a literal.

    It is an error only where the API generator cannot cope: when `kernel.param` leaves out a
    tensor, `infer_meta` needs a `param` of its own.

    Bad:
        - op : glow
          args : (Tensor x, int level)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
            param : [level]
                    ^^^^^^^

    Good:
        - op : glow
          args : (Tensor x, int level)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
            param : [x, level]
    """
    found, lacking = False, _lacks_tensor(op)
    for path in ("infer_meta.param", "kernel.param"):
        words = [each.word for each in map(string, op.items(path) or ()) if each]
        # A number with a suffix, or anything in quotes or with `::`, is meant as a literal.
        names = [each for each in words if each.text.isidentifier() and not _is_quoted(op, each)]
        by = By.API if path == "kernel.param" and lacking else By.NOBODY
        unlisted = [name for name in op.argument_names if name not in {w.text for w in words}]
        advice = "add it to `args`, or remove it"
        if 0 < len(unlisted) < 3:
            advice = f"if it means {one_of(unlisted)}, give both one name"
        for finding in strangers(op, names, op.argument_names, "an argument", advice):
            found = found or path == "kernel.param"
            yield finding.refused_by(By.SENSE | by)
    if not found and lacking:
        message = f"this leaves out {quoted(lacking)}, so `infer_meta` needs a `param` too"
        yield Finding(op.at_value("kernel.param"), message).refused_by(By.API)


def _is_quoted(op: Operator, word: Word) -> bool:
    return op.block.text[word.span.start - 1] in "'\""


def _lacks_tensor(op: Operator) -> str | None:
    items = op.items("kernel.param")
    if items is None or op.items("infer_meta.param") is not None or not op.has_kernel:
        return None
    passed = {each.value for each in map(string, items) if each}
    is_dense = op.role.group not in (Group.SPARSE, Group.STRINGS)
    return next((name for name in op.input_names if name not in passed and is_dense), None)

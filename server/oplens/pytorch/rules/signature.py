"""The spelling of a signature."""

import keyword
import re
from collections.abc import Iterator

from oplens.engine.lint.findings import (
    Finding,
    Place,
    correction,
    from_problem,
    unknown_word,
)
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.grouping import BERNOULLI
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.repairs import signatures
from oplens_grammar.aten.argument_parser import ANNOTATION, MALFORMED, SPACING, no_annotation_for
from oplens_grammar.aten.names import name_fault, parse_name
from oplens_grammar.aten.signature_parser import tensor_option_runs
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

CUSTOM_CLASS_PREFIX = "__torch__.torch.classes."

_FIRST_ANNOTATIONS = re.compile(r"[a-z](!| -> \*)?")
_KEYWORD_STAND_INS = {"lambda": "lambd", "in": "input"}
_FOREIGN_TYPES = {
    "double": "float",
    "int64_t": "int",
    "long": "int",
    "string": "str",
    "IntArrayRef": "int[]",
    "SymIntArrayRef": "SymInt[]",
    "TensorList": "Tensor[]",
    "Number": "Scalar",
    "dtype": "ScalarType",
}


@rule("NF101", "malformed-signature", ERROR, when="problems", breaks="func")
def malformed_signature(op: Operator) -> Iterator[Finding]:
    """A signature is not of the form `name(arguments) -> returns`.

    Bad:
        - func: glow(Tensor self, int) -> Tensor
                                  ^^^

    Good:
        - func: glow(Tensor self, int level) -> Tensor
    """
    return _problems(op, MALFORMED)


@rule("NF102", "signature-spacing", ERROR, when="problems", breaks="func")
def signature_spacing(op: Operator) -> Iterator[Finding]:
    """A signature is not spaced and punctuated exactly as torchgen would print it.

    torchgen compares each signature with its own printing, character for character.

    Bad:
        - func: glow(Tensor self,int level = 1)->Tensor
                                ^
                                 ^^^^^^^^^^^^^
                                              ^^^

    Good:
        - func: glow(Tensor self, int level=1) -> Tensor
    """
    return _problems(op, SPACING)


@rule("NF103", "invalid-annotation", ERROR, when="arguments", breaks="func")
def invalid_annotation(op: Operator) -> Iterator[Finding]:
    """An alias annotation is malformed, or is on a type that cannot have one.

    Bad:
        - func: glow_(Tensor(!a) self) -> Tensor(a!)
                            ^^^^

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """
    yield from _problems(op, ANNOTATION)
    has_sets = behaviours.ALIAS_SETS in op.profile.behaviours
    for each in op.schema.arguments + op.schema.returns:
        is_known = each.base in op.profile.base_types or is_custom_class(each.base, op.profile)
        if each.annotation and each.base != "Tensor" and is_known:
            place = op.in_signature(each.annotation_span)
            repairs = signatures.annotate(op, each, None)
            yield Finding(place, no_annotation_for(each.type), repairs=repairs)
        elif each.annotation and not (has_sets or _FIRST_ANNOTATIONS.fullmatch(each.annotation)):
            message = "this release of torchgen reads only `(a)`, `(a!)` and `(a -> *)`"
            yield Finding(op.in_signature(each.annotation_span), message)


def _problems(op: Operator, kind: str) -> Iterator[Finding]:
    for problem in op.schema.problems:
        if problem.kind == kind:
            place = op.in_signature(problem.span)
            found = from_problem(place, problem, safe=kind == SPACING)
            # Only a signature that is written just as it reads can be edited in place.
            if found.repairs and op.entry.func and op.entry.func.source is not None:
                title, safe = found.repairs[0].title, found.repairs[0].safe
                edited = signatures.change(op, problem.span, problem.replacement or "", title)
                found = found._replace(repairs=tuple(each._replace(safe=safe) for each in edited))
            yield found


@rule("NF104", "unknown-type", ERROR, when="arguments", breaks="func")
def unknown_type(op: Operator) -> Iterator[Finding]:
    """An argument or return has a type that this torchgen does not know.

    The types differ between releases. If the file belongs to another release than the one in
    use, pass `--torch-version`.

    Bad:
        - func: glow(Tensor self, double level) -> Tensor
                                  ^^^^^^

    Good:
        - func: glow(Tensor self, float level) -> Tensor
    """
    known = op.profile.base_types
    for each in op.schema.arguments + op.schema.returns:
        if each.base not in known and not is_custom_class(each.base, op.profile):
            found = unknown_type_finding(op.in_signature(each.base_span), each.base, op.profile)
            if each.type in ("void", "None") and op.schema.returns == (each,):
                found = found._replace(repairs=signatures.set_returns(op, ()))
            yield found


def is_custom_class(base: str, profile: Profile) -> bool:
    if behaviours.CUSTOM_CLASSES not in profile.behaviours:
        return False
    return base.startswith(CUSTOM_CLASS_PREFIX) and base != CUSTOM_CLASS_PREFIX and base.isascii()


def unknown_type_finding(place: Place, base: str, profile: Profile) -> Finding:
    fault = f"unknown type {quoted(base)}"
    if spelling := _FOREIGN_TYPES.get(base):
        return correction(place, f"{fault}; signatures call it `{spelling}`", spelling)
    advice = f"PyTorch {profile.version} has no such type" if profile.version else ""
    return unknown_word(place, base, fault, profile.base_types, advice)


@rule("NF105", "invalid-operator-name", ERROR, when="odd-name", breaks="func")
def invalid_operator_name(op: Operator) -> Iterator[Finding]:
    """An operator has a name that torchgen reserves or cannot read.

    Bad:
        - func: glow(Tensor self) -> Tensor

        - func: glow_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
                ^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    fault = name_fault(op.schema.name, op.profile.augmented_assignments)
    if fault and (op.name or op.schema.complete):
        found, stem = correction(op.at_name, *fault), op.schema.name.stem
        if stem.endswith("_out") and (not op.schema.outs or "out" in op.schema.name.overload):
            plain = op.name.replace(stem, stem.removesuffix("_out"), 1)
            found = found._replace(repairs=signatures.rename(op, plain))
        yield found


@rule("NF109", "invalid-autogen-name", ERROR, when="autogen", breaks="autogen")
def invalid_autogen_name(op: Operator) -> Iterator[Finding]:
    """A name in `autogen` is one that torchgen reserves or cannot read.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow_out
                   ^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow.out
    """
    qualified = behaviours.QUALIFIED_NAMES in op.profile.behaviours
    for word in op.autogen:
        stem, dot, overload = word.text.partition(".")
        namespace, colons, bare = stem.rpartition("::") if qualified else ("", "", stem)
        name = parse_name(bare + dot + overload if namespace or not colons else "")
        if fault := name_fault(name, op.profile.augmented_assignments):
            yield correction(op.at(word), *fault)


@rule("NF106", "space-in-default", ERROR, when="arguments", breaks="func")
def space_in_default(op: Operator) -> Iterator[Finding]:
    """A default holds a space, which older releases of torchgen cannot read.

    Bad:
        #- oplens.toml
        torch-version = "2.1"
        #- native_functions.yaml
        - func: glow(Tensor self, str mode="soft edge") -> Tensor
                                           ^^^^^^^^^^^

    Good:
        #- oplens.toml
        torch-version = "2.1"
        #- native_functions.yaml
        - func: glow(Tensor self, str mode="soft_edge") -> Tensor
    """
    if behaviours.SPACED_DEFAULTS in op.profile.behaviours or op.schema.problems:
        return
    for each in op.schema.arguments:
        if each.default and " " in each.default:
            message = "this release of torchgen cannot read a space in a default"
            yield Finding(op.in_signature(each.default_span), message)


@rule("NF107", "repeated-tensor-options", ERROR, when="arguments", needs="func", breaks="func")
def repeated_tensor_options(op: Operator) -> Iterator[Finding]:
    """`dtype`, `layout`, `device` and `pin_memory` appear twice.

    Bad:
        - func: glow(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
            bool? pin_memory=None, ScalarType? dtype=None, Layout? layout=None,
                                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
            Device? device=None, bool? pin_memory=None) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow

    Good:
        - func: glow(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
            bool? pin_memory=None) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
    """
    if op.schema.tensor_options:
        for run in list(tensor_option_runs(list(op.schema.keywords)))[1:]:
            place = op.in_signature(Span(run[0].start, run[-1].end))
            message = "the tensor options are already listed; remove these"
            yield Finding(place, message, repairs=signatures.remove_arguments(op, run))


@rule("NF108", "python-keyword-argument", ERROR, when="keyword")
def python_keyword_argument(op: Operator) -> Iterator[Finding]:
    """An argument is named after a Python keyword, so Python could not pass it by name.

    Bad:
        - func: glow(Tensor self, float lambda) -> Tensor
                                        ^^^^^^

    Good:
        - func: glow(Tensor self, float lambd) -> Tensor
    """
    if behaviours.KEYWORD_ARGUMENTS_REFUSED not in op.profile.behaviours:
        return
    for each in op.schema.arguments:
        name = each.name or ""
        if keyword.iskeyword(name) and (op.name, name) not in op.profile.keyword_arguments:
            message = f"`{name}` is a Python keyword; give the argument another name"
            repairs = signatures.change(
                op, each.name_span, _KEYWORD_STAND_INS.get(name, f"{name}_")
            )
            yield Finding(op.in_signature(each.name_span), message, repairs=repairs)


@rule("NF110", "default-supplied-by-torchgen", ERROR, when=BERNOULLI, needs="func", breaks="func")
def default_supplied_by_torchgen(op: Operator) -> Iterator[Finding]:
    """`bernoulli.p` gives its probability a default.

    To pair this overload with its variants, torchgen writes a default into the signature itself.

    Bad:
        - func: bernoulli.p(Tensor self, float p=0.25) -> Tensor
                                                 ^^^^

    Good:
        - func: bernoulli.p(Tensor self, float p) -> Tensor
    """
    for each in op.schema.inputs:
        if each.default and str(each).startswith("float p"):
            message = "torchgen supplies this default itself; remove it"
            repairs = signatures.change(op, each.span, str(each._replace(default=None)))
            yield Finding(op.in_signature(each.default_span), message, repairs=repairs)

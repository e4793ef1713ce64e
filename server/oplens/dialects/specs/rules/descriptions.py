"""What is wrong with a file of samples or specs, whatever the signatures are."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from oplens.dialects.specs.model import MEMBERS, fault, place_of
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.engine.spelling import closest
from oplens_grammar.specs.model import Constraint, Flavour, Slot, SpecFile
from oplens_grammar.tokens import Word, quoted

_SHARED_NEEDS = {"DimDefault": 1, "DimListDefault": 1, "IndexDefault": 2}
_UNORDERED = ("Optional", "Dtype")
_ATTRIBUTES = (*_UNORDERED, "Length", "Rank", "Size", "Value")
_BOUNDS = ("Le", "Lt", "Ge", "Gt")
_SUFFIXES = (*_BOUNDS, "Eq", "Ne", "In", "NotIn", "Be", "Gen")


@rule("SP001", "invalid-python", ERROR)
def invalid_python(file: SpecFile) -> Iterator[Finding]:
    """A file of samples or specs is not Python, so nothing in it can be checked.

    Bad:
        SpecDB = [Spec(op="glow.default"]
                                        ^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec(op="glow.default")]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    if file.problem:
        yield fault(file.problem.span, f"Python cannot read this: {file.problem.message}")


@rule("SP002", "repeated-description", WARNING)
def repeated_description(file: SpecFile) -> Iterator[Finding]:
    """An operator has two samples or two specs, of which the later replaces the earlier.

    Bad:
        SpecDB = [Spec(op="glow.default"), Spec(op="glow.default")]
                                                    ^^^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec(op="glow.default")]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    seen: dict[str, Word] = {}
    for key in (each.key for each in file.descriptions):
        if (first := seen.setdefault(key.text, key)) is not key:
            message = f"this replaces an earlier entry for {quoted(key.text)}; merge the two"
            related = ((place_of(first.span), "the one that is replaced"),)
            yield Finding(place_of(key.span), message, related)


@rule("SP003", "unknown-arg-type", WARNING)
def unknown_arg_type(file: SpecFile) -> Iterator[Finding]:
    """A member of `ArgType` looks misspelt, or belongs to the other kind of file.

    Bad:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensr, name="self")])]
                                                         ^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensor, name="self")])]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    for description in file.descriptions:
        known = MEMBERS[description.flavour]
        for slot in (*(description.arguments or ()), *(description.returns or ())):
            word = slot.type
            # Later versions add members, which are made of the same parts as these.
            if word is None or word.text in known or re.sub("Opt|List", "", word.text) in known:
                continue
            if any(word.text in members for members in MEMBERS.values()):
                table = description.flavour.value
                yield fault(word.span, f"the `ArgType` of `{table}` has no `{word.text}`")
            elif guess := closest(word.text, known):
                message = f"unknown type {quoted(word.text)}; did you mean `{guess}`?"
                yield fault(word.span, message, guess)


@rule("SP021", "invalid-deps", ERROR)
def invalid_deps(file: SpecFile) -> Iterator[Finding]:
    """`deps` lists a position that `inspec` lacks, leads in a circle, or is too short.

    In a constraint, `deps[k]` is the value of the argument at the k-th listed position.

    Bad:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensor, name="self", deps=[1])])]
                                                                                    ^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensor, name="self")])]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    for description in file.descriptions:
        if description.flavour is Flavour.SPEC and (inputs := description.arguments) is not None:
            yield from _bad_positions(inputs)
            for slot in inputs:
                if slot.deps is not None:
                    yield from _bad_lookups(slot, len(slot.deps))
            for slot in description.returns or ():
                yield from _bad_lookups(slot._replace(shared_constraints=[]), len(inputs))


def _bad_positions(inputs: list[Slot]) -> Iterator[Finding]:
    graph: dict[int, list[int]] = {}
    for index, slot in enumerate(inputs):
        for position, span in slot.deps or ():
            if 0 <= position < len(inputs):
                graph.setdefault(index, []).append(position)
            else:
                yield fault(span, f"the positions in `inspec` go from 0 to {len(inputs) - 1}")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        span = next(span for at, span in inputs[circle[0]].deps or () if at == circle[1])
        names = " → ".join(name.text if (name := inputs[at].name) else str(at) for at in circle)
        yield fault(span, f"these arguments depend on each other: {quoted(names)}")


def _bad_lookups(slot: Slot, count: int) -> Iterator[Finding]:
    has = f"only {count} {'is' if count == 1 else 'are'} passed here"
    for shared in slot.shared_constraints:
        if (needed := _SHARED_NEEDS.get(shared.text, 0)) > count:
            yield fault(shared.span, f"`{shared.text}` needs {needed} in `deps`, but {has}")
    for index, span in (each for constraint in slot.constraints for each in constraint.lookups):
        if not -count <= index < count:
            yield fault(span, f"there is no `deps[{index}]`, as {has}")


@rule("SP022", "constraint-parameters", WARNING)
def constraint_parameters(file: SpecFile) -> Iterator[Finding]:
    """A constraint's function does not take the parameters that it will be called with.

    Bad:
        SpecDB = [
            Spec("glow.default", [
                InPosArg(ArgType.Tensor, constraints=[cp.Size.Ge(lambda deps: 1)]),
                                                                 ^^^^^^^^^^^
            ]),
        ]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [
            Spec("glow.default", [
                InPosArg(ArgType.Tensor, constraints=[cp.Size.Ge(lambda deps, r, d: 1)]),
            ]),
        ]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    for description in file.descriptions:
        for slot in (*(description.arguments or ()), *(description.returns or ())):
            for constraint in slot.constraints:
                wanted, function = _parameters_of(constraint, slot), constraint.function
                if wanted and function and not _takes(function, len(wanted)):
                    message = f"this function must take the parameters `{', '.join(wanted)}`"
                    kept = [each.arg for each in function.args.args]
                    names = [*kept, *wanted[len(kept) :]]
                    is_plain = ast.unparse(function.args) == ", ".join(kept)
                    can_add = is_plain and len(kept) < len(wanted) == len(set(names))
                    head = f"lambda {', '.join(names)}" if can_add else None
                    yield fault(constraint.head, message, head)


@rule("SP023", "unknown-constraint", WARNING)
def unknown_constraint(file: SpecFile) -> Iterator[Finding]:
    """A constraint looks misspelt, or puts a bound on an attribute that has no order.

    Bad:
        SpecDB = [
            Spec("glow.default", [
                InPosArg(ArgType.Tensor, constraints=[cp.Dtype.Ge(lambda deps: torch.int)]),
                                                      ^^^^^^^^^^^
            ]),
        ]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [
            Spec("glow.default", [
                InPosArg(ArgType.Tensor, constraints=[cp.Dtype.Eq(lambda deps: torch.int)]),
            ]),
        ]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    slots = (s for d in file.descriptions for s in (*(d.arguments or ()), *(d.returns or ())))
    for attribute, suffix, span, *_ in (each for slot in slots for each in slot.constraints):
        if attribute in _UNORDERED and suffix in _BOUNDS:
            yield fault(span, f"`{attribute}` has no order, so no `{suffix}`; use `In` or `Eq`")
        elif (attribute in _ATTRIBUTES) != (suffix in _SUFFIXES):
            word, known = (attribute, _ATTRIBUTES) if suffix in _SUFFIXES else (suffix, _SUFFIXES)
            if guess := closest(word, known):
                yield fault(span, f"unknown constraint {quoted(word)}; did you mean `{guess}`?")


def _parameters_of(constraint: Constraint, slot: Slot) -> tuple[str, ...]:
    """None at all where FACTO ignores the constraint, or we do not know the type."""
    type_ = MEMBERS[Flavour.SPEC].get(slot.type.text if slot.type else "")
    if type_ is None:
        return ()
    is_tensor, is_list = type_.startswith("Tensor"), "[" in type_
    is_scalar = type_.rstrip("?") == "Scalar"
    siblings = (each for each in slot.constraints if each.attribute == constraint.attribute)
    index = () if any(each.suffix == "Gen" for each in siblings) else ("index",)
    match constraint.attribute:
        case "Optional" if type_.endswith("?") and type_ != "str?":
            return ("deps",)
        case "Dtype" if is_tensor or is_scalar:
            return ("deps",)
        case "Length" if is_list:
            return ("deps",)
        case "Size" if is_tensor:
            return ("deps", "rank", *index)
        case "Value" if is_tensor:
            return ("deps", "dtype", "shape")
        case "Value" if is_scalar:
            return ("deps", "dtype")
        case attribute if attribute == "Value" or (attribute == "Rank" and is_tensor):
            return ("deps", "length", *index) if is_list else ("deps",)
    return ()


def _takes(function: ast.Lambda, count: int) -> bool:
    most = len(function.args.posonlyargs) + len(function.args.args)
    least = most - len(function.args.defaults)
    return least <= count and (count <= most or bool(function.args.vararg))

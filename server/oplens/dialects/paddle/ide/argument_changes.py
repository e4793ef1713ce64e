"""What an author has changed in `args`, as seen from a `forward` line or from the C++."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from oplens.engine.sources.comparison import distance, pairing
from oplens.paddle.demands import Demand, demands_of
from oplens.paddle.operators import Operator, parts_of
from oplens.paddle.sources import PaddleSources
from oplens.paddle.vocabulary import cpp_kind
from oplens_grammar.paddle.fields import Parameter, Signature

_Pair = tuple[Parameter | None, Parameter | None]


class Addition(NamedTuple):
    parameter: Parameter
    earlier: list[str]
    """The arguments that come before it."""
    is_optional: bool
    is_new: bool = True
    """False for an old attribute that the `forward` line had left out."""

    @property
    def name(self) -> str:
        return self.parameter.name.text


class Changes(NamedTuple):
    added: list[Addition]
    removed: list[str]
    retyped: dict[str, Parameter]
    removed_outputs: list[str]

    def __bool__(self) -> bool:
        return any(self)

    @property
    def new_names(self) -> list[str]:
        return [each.name for each in self.added if each.is_new]

    def renamed(self, names: Mapping[str, str]) -> Changes:
        def rename(old: Sequence[str]) -> list[str]:
            return [names.get(name, name) for name in old]

        return Changes(
            [each._replace(earlier=rename(each.earlier)) for each in self.added],
            rename(self.removed),
            dict(zip(rename(list(self.retyped)), self.retyped.values(), strict=True)),
            rename(self.removed_outputs),
        )


def names_in_copy(source: Signature, copy: Signature) -> dict[str, str]:
    """What a `forward` line that is in step calls each argument and output."""
    return {
        ours.name.text: theirs.name.text
        for own, copied in zip(parts_of(source), parts_of(copy), strict=True)
        for ours, theirs in zip(own, copied, strict=False)
    }


def since_copy(op: Operator, copy: Signature) -> tuple[Changes, dict[str, str]] | None:
    """With the copy's name for each argument that stays. None if they cannot be told apart."""
    tensors = _paired(copy.inputs, op.signature.inputs)
    attributes = _paired(copy.attributes, op.signature.attributes)
    if tensors is None or attributes is None:
        return None
    changes, names = Changes([], [], {}, []), {}
    for old, new in tensors + attributes:
        if old and new:
            names[new.name.text] = old.name.text
            if old.type.text not in (new.type.text, cpp_kind(new.type.text)):
                changes.retyped[new.name.text] = new
        elif old:
            changes.removed.append(old.name.text)
        elif new:
            changes.added.append(_addition(op, new))
    return changes, names


def since_cpp(op: Operator, sources: PaddleSources) -> Changes:
    """From the first of its kernels, or else its InferMeta, that no function fits."""
    demands = sorted(demands_of(op), key=lambda each: not each.is_kernel)
    found = (_since_functions(op, demand, sources) for demand in demands)
    return next(filter(None, found), Changes([], [], {}, []))


def _since_functions(op: Operator, demand: Demand, sources: PaddleSources) -> Changes:
    changes, compare = Changes([], [], {}, []), sources.comparison.mismatch
    results = [compare(each, [demand.form_for(each)]) for each in sources.functions(demand)]
    if not results or None in results:
        return changes
    function, form, _, _ = min(filter(None, results), key=distance)
    written, partners = function.header.parameters or (), pairing(function, form)
    arguments = {each.name.text: each for each in op.signature.parameters}
    for due, partner in zip(form.parameters, partners, strict=True):
        if argument := arguments.get(due.name):
            if partner is None:
                changes.added.append(_addition(op, argument))
            elif not function.takes(written[partner], due.type):
                changes.retyped[due.name] = argument
    for index, each in enumerate(written):
        is_output = "*" in each.written and not each.written.startswith("const")
        if index not in partners and each.name not in arguments and not is_output:
            changes.removed.append(each.name)
    return changes


def _addition(op: Operator, parameter: Parameter) -> Addition:
    earlier = op.argument_names[: op.signature.parameters.index(parameter)]
    is_optional = any(each.text == parameter.name.text for each in op.names("optional"))
    return Addition(parameter, earlier, is_optional)


def _paired(old: list[Parameter], new: list[Parameter]) -> list[_Pair] | None:
    """Of tensors, or of attributes. A copy may name them otherwise, so types count first."""
    if _types(old) == _types(new) or (len(old) == len(new) and old[0].is_input):
        return list(zip(old, new, strict=True))
    pairs: list[_Pair] = []
    for are_equal, gone, come in _runs(old, new, _words(old), _words(new)):
        if are_equal:
            pairs += zip(gone, come, strict=True)
        elif gone and come and gone[0].is_input and len(gone) != len(come):
            return None
        else:
            pairs += _paired_by_type(gone, come)
    removed = {each.name.text for each, partner in pairs if each and not partner}
    is_moved = any(each and not partner and each.name.text in removed for partner, each in pairs)
    return None if is_moved else pairs


def _paired_by_type(old: list[Parameter], new: list[Parameter]) -> Iterator[_Pair]:
    for are_equal, gone, come in _runs(old, new, _types(old), _types(new)):
        if are_equal:
            yield from zip(gone, come, strict=True)
        else:
            yield from ((each, None) for each in gone)
            yield from ((None, each) for each in come)


def _runs(
    old: list[Parameter], new: list[Parameter], old_keys: list[str], new_keys: list[str]
) -> Iterator[tuple[bool, list[Parameter], list[Parameter]]]:
    for kind, a, b, c, d in SequenceMatcher(None, old_keys, new_keys, False).get_opcodes():
        yield kind == "equal", old[a:b], new[c:d]


def _types(parameters: list[Parameter]) -> list[str]:
    return [cpp_kind(each.type.text) for each in parameters]


def _words(parameters: list[Parameter]) -> list[str]:
    """A copy writes `out_grad` as `grad_out`."""
    return [" ".join(sorted(each.name.text.split("_"))) for each in parameters]

"""Why callers that were written for one version of an operator fail with another."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.engine.lint.findings import Place
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import cpp_kind
from oplens_grammar.paddle.fields import Output, Parameter, Signature
from oplens_grammar.tokens import quoted

_TOKEN = re.compile(r"""\w+|"(?:[^"\\]|\\.)*"?|'[^']*'?|\S""")
# The types that accept every value of another, in C++ and in Python.
_WIDER = {
    "bool": ("Scalar",),
    "int": ("int64_t", "Scalar"),
    "int64_t": ("Scalar",),
    "float": ("double", "Scalar"),
    "double": ("Scalar",),
    "int[]": ("IntArray",),
    "int64_t[]": ("IntArray",),
}


def tidy(code: str) -> str:
    """C++ text with one spacing, however it was laid out."""
    parts: list[str] = []
    for token in _TOKEN.findall(code):
        last = parts[-1] if parts else ""
        if last == "," or (last[-1:].isalnum() and token[0].isalnum()):
            parts.append(" ")
        parts.append(token)
    return "".join(parts)


def spelt(parameter: Parameter) -> str:
    default = f" = {tidy(parameter.default.text)}" if parameter.default else ""
    return f"{parameter.type.text} {parameter.name.text}{default}"


def spelt_signature(signature: Signature) -> str:
    name = signature.name.text if signature.name else ""
    return f"{name}({', '.join(map(spelt, signature.parameters))}) -> {spelt_outputs(signature)}"


def spelt_outputs(signature: Signature) -> str:
    return ", ".join(map(_output, signature.outputs)) or "void"


def _output(output: Output) -> str:
    marker, size = (tidy(each.text) if each else "" for each in (output.marker, output.size))
    return f"{output.type.text}({output.name.text}{marker}){size}"


def argument_breaks(was: Operator, now: Operator) -> Iterator[tuple[Place, str]]:
    """Each reason comes with its place in `now`."""
    old, new = was.signature.parameters, now.signature.parameters
    before, after = was.argument_names, now.argument_names
    renamed = {
        a: b for a, b in zip(before, after, strict=False) if a not in after and b not in before
    }
    kept = [renamed.get(name, name) for name in before if name in renamed or name in after]
    ranks = {name: rank for rank, name in enumerate(n for n in after if n in kept)}
    for parameter in old:
        name = parameter.name.text
        successor = renamed.get(name, name)
        if successor not in after:
            yield now.at_key("args"), f"{quoted(name)} is gone, so calls that pass it fail"
            continue
        current = new[after.index(successor)]
        place = now.at(current.span)
        if successor != name:
            change = f"{quoted(name)} is now {quoted(successor)}"
            yield place, f"{change}, so Python code that names it fails"
        if ranks[successor] != kept.index(successor):
            yield place, f"{quoted(name)} has moved, and C++ and Python calls pass it by position"
        yield from ((place, reason) for reason in _parameter_breaks(parameter, current))
    for index, parameter in enumerate(new):
        if parameter.name.text in kept:
            continue
        later = next((name for name in after[index:] if name in kept), None)
        place, subject = now.at(parameter.span), f"the new {quoted(spelt(parameter))}"
        if parameter.default is None:
            yield place, f"{subject} has no default, so existing calls lack it"
        elif later:
            yield place, f"{subject} takes the position of {quoted(later)}"


def _parameter_breaks(old: Parameter, new: Parameter) -> Iterator[str]:
    name, before, after = quoted(new.name.text), cpp_kind(old.type.text), cpp_kind(new.type.text)
    if after not in (before, *_WIDER.get(before, ())):
        types = f"{quoted(new.type.text)} instead of {quoted(old.type.text)}"
        yield f"{name} is {types}, which does not take all that callers pass"
    if old.default and not new.default:
        yield f"{name} loses its default, so C++ calls that omit it do not compile"
    elif old.default and new.default and tidy(old.default.text) != tidy(new.default.text):
        values = " instead of ".join(quoted(tidy(d.text)) for d in (new.default, old.default))
        yield f"{name} defaults to {values}, which changes calls that omit it"


def other_breaks(was: Operator, now: Operator) -> Iterator[tuple[Place, str]]:
    """Keys other than `args` shape the API too."""
    old, new = _returned(was), _returned(now)
    if old != new:
        reason = f"returns {quoted(new)} instead of {quoted(old)}, so callers unpack it wrongly"
        yield now.at_value("output"), reason
    optional, still = ({each.text for each in op.names("optional")} for op in (was, now))
    for name in sorted((optional - still).intersection(was.input_names, now.input_names)):
        reason = f"{quoted(name)} is no longer optional, so calls that pass None fail"
        yield now.at_key("optional"), reason
    if was.inplace and not now.inplace and not (now.role.is_backward or now.name.endswith("_")):
        yield now.at_name, f"the in-place {quoted(now.name + '_')} is gone"
    before, after = _storages(was), _storages(now)
    if after and was.input_names == now.input_names:
        for kinds in sorted(before - after):
            reason = f"no kernel takes {quoted(kinds)} any more, so such calls fail when they run"
            yield now.at_key("kernel.func"), reason


def _returned(op: Operator) -> str:
    hidden = {each.text for each in op.names("intermediate")}
    types = [each.type.text for each in op.signature.outputs if each.name.text not in hidden]
    return ", ".join(types) or "void"


def _storages(op: Operator) -> set[str]:
    return {", ".join(kind.text for kind in each.inputs) for each in op.kernels if each.inputs}

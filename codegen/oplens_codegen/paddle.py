"""The functions that Paddle's C++ API declares for an entry."""

from __future__ import annotations

from oplens_codegen.stubs import call_lines
from oplens_grammar.paddle.entry import PaddleEntry
from oplens_grammar.paddle.fields import Parameter

_RENAMED = {"str": "std::string", "Scalar[]": "std::vector<phi::Scalar>"}
_BY_REFERENCE = ("Tensor", "Scalar", "IntArray", "Place", "std::", "paddle::")
_WIDTH = 88


def declarations(entry: PaddleEntry) -> list[str]:
    """The plain function, then the in-place one. Either may be absent."""
    if entry.is_backward:
        # Where the gradient is a forward operator, autograd calls that one directly.
        is_own = entry.invoke is None or entry.invoke.function.text.endswith(("_grad", "_impl"))
        return [_backward(entry)] if is_own else []
    found = [] if entry.name.endswith("_") else [_forward(entry, entry.name, {})]
    if entry.inplace and not entry.invoke:
        written = {pair.output.text: pair.input.text for pair in entry.inplace}
        found.append(_forward(entry, entry.name.removesuffix("_") + "_", written))
    return found


def parameter_type(type_: str, *, is_optional: bool = False, is_written: bool = False) -> str:
    held = _value_type(type_, is_optional)
    if is_written:
        return f"{held}&"
    return f"const {held}&" if held.startswith(_BY_REFERENCE) else held


def _value_type(type_: str, is_optional: bool = False) -> str:
    if is_optional:
        return f"paddle::optional<{_value_type(type_)}>"
    if type_ in _RENAMED:
        return _RENAMED[type_]
    if type_.endswith("[]"):
        return f"std::vector<{_value_type(type_[:-2])}>"
    return type_.partition("(")[0]


def _names(entry: PaddleEntry, key: str) -> set[str]:
    return {each.text for each in entry.names(key)}


def _parameter(parameter: Parameter, optional: set[str], is_written: bool = False) -> str:
    name = parameter.name.text
    is_optional = parameter.is_input and name in optional
    type_ = parameter_type(parameter.type.text, is_optional=is_optional, is_written=is_written)
    return f"{type_} {name}"


def _forward(entry: PaddleEntry, name: str, written: dict[str, str]) -> str:
    """`written` gives the input that each in-place output is stored in."""
    optional, hidden = _names(entry, "optional"), _names(entry, "intermediate")
    parameters = [
        _parameter(each, optional, each.name.text in written.values())
        + (f" = {each.default.text.strip()}" if each.default else "")
        for each in entry.signature.parameters
    ]
    results = []
    for output in entry.signature.outputs:
        if source := written.get(output.name.text):
            results.append(_value_type(output.type.text, source in optional) + "&")
        elif output.name.text not in hidden:
            results.append(_value_type(output.type.text))
    returns = results[0] if len(results) == 1 else f"std::tuple<{', '.join(results)}>"
    return _declaration(returns, name, parameters)


def _backward(entry: PaddleEntry) -> str:
    optional = _names(entry, "optional")
    parameters = [_parameter(each, optional) for each in entry.signature.parameters]
    for output in entry.signature.outputs:
        pointer = "std::vector<Tensor*>" if output.type.text == "Tensor[]" else "Tensor*"
        parameters.append(f"{pointer} {output.name.text}")
    return _declaration("void", entry.name, parameters)


def _declaration(returns: str, name: str, parameters: list[str]) -> str:
    return "\n".join(call_lines(f"{returns} {name}", parameters, ";", width=_WIDTH))

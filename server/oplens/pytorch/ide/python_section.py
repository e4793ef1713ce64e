"""The part of an operator's page that says how Python calls it."""

from __future__ import annotations

from collections.abc import Iterable

from oplens.engine.ide.pages import Code, Heading, Page
from oplens.pytorch import python_api
from oplens.pytorch.generation import plain_keywords
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.schema import Argument

_DEFAULTS = {"Mean": "1", "long": "torch.long", "contiguous_format": "torch.contiguous_format"}
_TENSOR_OPTIONS = (
    "dtype=None",
    "layout=None",
    "device=None",
    "pin_memory=False",
    "requires_grad=False",
)


def python_section(file: NativeFile, operator: Operator) -> Page:
    schema = operator.schema
    if not schema.complete:
        return ()
    lines = [_binding(file, operator, home) for home in python_api.modules(operator)]
    overload = f"{schema.name.stem}.{schema.name.overload or 'default'}"
    lines.append(
        _call(
            f"torch.ops.{schema.namespace or 'aten'}.{overload}",
            map(_parameter, schema.positional),
            [*map(_parameter, schema.keywords + schema.outs)],
        )
    )
    if len(lines) == 1:
        lines.append("# torchgen writes no other binding for it")
    return Heading("Python"), Code("python", "\n".join(lines))


def _binding(file: NativeFile, operator: Operator, home: str) -> str:
    schema, method = operator.schema, home == "Tensor"
    positional = [
        _parameter(each._replace(name="input") if _is_input(each) else each)
        for each in schema.positional
        if not (method and each == schema.self_argument)
    ]
    keywords = [*map(_parameter, plain_keywords(schema))]
    outs = [each for each in file.analysis.families[operator.family].operators if each.schema.outs]
    if schema.outs:
        names = ", ".join(each.name or "" for each in schema.outs)
        keywords.append("out" if len(schema.outs) == 1 else f"out=({names})")
    elif not method and python_api.shares_binding(operator, outs, home):
        keywords.append("out=None")
    if python_api.takes_tensor_options(operator):
        keywords += _TENSOR_OPTIONS
    return _call(f"{_owner(home, schema.name.stem)}.{schema.name.stem}", positional, keywords)


def _owner(home: str, name: str) -> str:
    if home == "torch":
        return "torch._C._VariableFunctions" if name.startswith("__") else home
    # Public modules such as `torch.linalg` wrap these by hand, often under other names.
    return home if home == "Tensor" else f"torch._C._{home}"


def _is_input(argument: Argument) -> bool:
    return argument.name == "self" and argument.type == "Tensor"


def _parameter(argument: Argument) -> str:
    name, default = argument.name or "", argument.default
    return f"{name}={_DEFAULTS.get(default, default)}" if default else name


def _call(name: str, positional: Iterable[str], keywords: list[str]) -> str:
    return f"{name}({', '.join([*positional, *(['*'] if keywords else []), *keywords])})"

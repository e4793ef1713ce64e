"""The schema that `custom_op` infers from a Python function's annotations."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection

from oplens_grammar.library.registration import DOUBLE_STAR, KEYWORD_ONLY, STAR, Function

_TYPES = {
    "Tensor": "Tensor",
    "int": "SymInt",
    "float": "float",
    "bool": "bool",
    "str": "str",
    "Number": "Scalar",
    "dtype": "ScalarType",
    "device": "Device",
}
_NOISE = re.compile(r"""[\s"']|\b\w+\.""")
_OPTIONAL = re.compile(r"Optional\[(.*)\]|Union\[(?:(.*),None|None,(.*))\]|(.*)\|None|None\|(.*)")
_LIST = re.compile(r"(?:[Ll]ist|Sequence)\[(.*)\]")
_TUPLE = re.compile(r"[Tt]uple\[(.*?),?\]")
_CONSTANT = re.compile(r"""None|True|False|-?[\d.][\d._]{0,40}(?:e[-+]?\d+)?|["'][^"'\\]*["']""")
_DTYPE = re.compile(r"torch\.((?:b?float|u?int|complex)\d\w*|bool)")
_LONGEST_ANNOTATION = 400


def inferred_schema(function: Function, mutated: Collection[str] | None) -> str:
    """From the bracket on. Empty if any part is unknown. None mutates every tensor."""
    if function.parameters is None or (returns := _returns(function.returns)) is None:
        return ""
    arguments: list[str] = []
    for at, parameter in enumerate(function.parameters):
        written = _type(_NOISE.sub("", parameter.annotation))
        if not written or parameter.kind in (STAR, DOUBLE_STAR):
            return ""
        if (default := _default(parameter.default)) is None:
            return ""
        if mutated is None or parameter.name in mutated:
            written = written.replace("Tensor", f"Tensor(a{at}!)")
        if parameter.kind == KEYWORD_ONLY and "*" not in arguments:
            arguments.append("*")
        arguments.append(f"{written} {parameter.name}{default}")
    return f"({', '.join(arguments)}) -> {returns}"


def _default(written: str) -> str | None:
    """With its `=`."""
    if dtype := _DTYPE.fullmatch(written):
        return f"={dtype[1]}"
    if not _CONSTANT.fullmatch(written):
        return None if written else ""
    try:
        value = ast.literal_eval(written)
    except (SyntaxError, ValueError):
        return None
    return f'="{value}"' if isinstance(value, str) else f"={value}"


def _returns(annotation: str) -> str | None:
    annotation = _NOISE.sub("", annotation)
    if annotation == "None":
        return "()"
    if not (several := _TUPLE.fullmatch(annotation)):
        return _type(annotation)
    types = [_type(each) or "" for each in several[1].split(",")]
    listed = ", ".join(types) if types[1:] else f"({types[0]})"
    return f"({listed})" if all(types) else None


def _type(annotation: str) -> str | None:
    if len(annotation) > _LONGEST_ANNOTATION:
        return None
    for pattern, suffix in ((_OPTIONAL, "?"), (_LIST, "[]")):
        if found := pattern.fullmatch(annotation):
            inner = _type(found[found.lastindex or 0])
            return inner and inner + suffix
    return _TYPES.get(annotation)

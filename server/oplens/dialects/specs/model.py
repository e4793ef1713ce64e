"""What the keys and the members of `ArgType` stand for, and findings in a Python file."""

from __future__ import annotations

import re

from oplens.engine.lint.findings import WHOLE_FILE, Finding, Place, correction
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens_grammar.specs.model import Flavour
from oplens_grammar.text import Span

_COMMON = {
    "Tensor": "Tensor",
    "TensorOpt": "Tensor?",
    "TensorList": "Tensor[]",
    "TensorOptList": "Tensor?[]",
    "Scalar": "Scalar",
    "ScalarOpt": "Scalar?",
    "ScalarType": "ScalarType",
    "ScalarTypeOpt": "ScalarType?",
}
_SPEC = {
    **dict.fromkeys(("Int", "Dim", "Index", "Length"), "int"),
    **dict.fromkeys(("IntOpt", "DimOpt", "IndexOpt", "LengthOpt"), "int?"),
    **dict.fromkeys(("LengthList", "DimList", "Shape"), "int[]"),
    "DimListOpt": "int[]?",
    "Bool": "bool",
    "Float": "float",
    "FloatOpt": "float?",
    "String": "str",
    "StringOpt": "str?",
    "MemoryFormat": "MemoryFormat",
}
ANY_OTHER = "Param"
MEMBERS = {Flavour.SAMPLE: _COMMON | {ANY_OTHER: ""}, Flavour.SPEC: _COMMON | _SPEC}


def members_for(type_: str, flavour: Flavour) -> list[str]:
    """Those that stand for exactly this type, the plainest first."""
    found = [member for member, each in MEMBERS[flavour].items() if each == _plain(type_)]
    if flavour is Flavour.SAMPLE:
        return found or [ANY_OTHER]
    return found or (["MemoryFormat"] if type_ == "MemoryFormat?" else [])


def fits(member: str, type_: str, flavour: Flavour) -> bool:
    """A description may leave out the case of `None`, and may use a member that we do not know."""
    if member not in MEMBERS[flavour]:
        return True
    narrower = (type_, type_.removesuffix("?"), type_.replace("?", ""))
    exact = members_for(type_, flavour)
    return not exact or any(member in members_for(each, flavour) for each in narrower)


def _plain(type_: str) -> str:
    return re.sub(r"\[\d+\]", "[]", type_).replace("SymInt", "int")


def key_of(operator: str) -> str:
    """A table has `default` for the overload that has no name."""
    return operator if "." in operator else f"{operator}.default"


def operator_keyed(native: NativeAnalysis, key: str) -> Operator | None:
    operator = operator_named(native, key.removesuffix(".default"))
    return operator if operator and key == key_of(operator.name) else None


def place_of(span: Span) -> Place:
    return Place(WHOLE_FILE, span)


def fault(span: Span, message: str, change_to: str | None = None, *, safe: bool = False) -> Finding:
    return correction(place_of(span), message, change_to or None, safe=safe)

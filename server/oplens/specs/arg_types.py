"""Which members of `ArgType` stand for which types of a signature."""

from __future__ import annotations

import re

from oplens_grammar.specs.model import Flavour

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

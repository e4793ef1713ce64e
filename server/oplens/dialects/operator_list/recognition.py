"""Tells a vendor's list of operators from other YAML. The text need not be valid."""

from pathlib import Path

from oplens.engine.dialect.recognition import glance_at, key_pattern

KNOWN_PLACES = (
    "op_plugin/config/op_plugin_functions.yaml",
    "codegen/mlu_functions.yaml",
    "torch_musa/csrc/aten/ops/musa_functions.yaml",
)
_KNOWN_NAMES = {place.rpartition("/")[2] for place in KNOWN_PLACES}
_SIGNATURE = key_pattern("func|name", r"""[ "']{1,9}[\w:.]{1,200}\([^\r\n]{0,2000}?\bTensor\b""")
_OVERLOAD = key_pattern("func", r"""[ "']{1,9}[\w:]{1,200}\.(?:out|Tensor|Scalar)""")


def is_operator_list(path: Path, text: str) -> bool:
    glance = glance_at(text)
    if path.name in _KNOWN_NAMES:
        return "func" in glance.keys
    if glance.is_list:
        return "PrivateUse1" in glance.keys and bool(_OVERLOAD.search(glance.text))
    if glance.top_keys.isdisjoint(("all_version", "official", "aten")):
        return False
    return bool(_SIGNATURE.search(glance.text) or _OVERLOAD.search(glance.text))

"""Tells a kernel file from other YAML. The text need not be valid."""

import re

from oplens.engine.recognition import SAMPLE
from oplens_grammar.text import BOM

_FIRST_CONTENT = re.compile(r"(?<![^\r\n]) *(?!---)([^\s#%])")
_COMMENT = re.compile(r"(?<![^\s])#[^\r\n]*")
_KEY = re.compile(r"""(?:(?<![^\r\n])[ \t]*(?:-[ \t]+)?|[{,] *)["']?(\w+)["']?[ \t]*:(?!\S)""")
_OP = re.compile(r"""\bop["']?[ \t]*:[ \t]+["']?([^\s"',}]+)""")
_OVERLOAD = re.compile(r"aten::\w+|\w+\.(?:\w*out|Tensor\w*|Scalar\w*|dim\w*)\b")
_KERNEL_KEYS = {"kernel_name", "arg_meta"}
# Paddle's operator files, and edge.yaml.
_FOREIGN_KEYS = {"args", "output", "inputs", "attrs", "backward", "version", "inherits", "acl_op"}
_NATIVE_KEYS = {"op", "func", "variants", "dispatch", "tags", "device_check", "kernels"}
_FUNC = re.compile(r"""\bfunc["']?[ \t]*:[\s"'>|-]{1,200}([\w:.]*)""")
_CUSTOM_OUT = re.compile(r"\w+::\w+\.\w*out")
FUNCTIONS, CUSTOM_OPS = "functions.yaml", "custom_ops.yaml"
_USUAL_NAMES = (FUNCTIONS, CUSTOM_OPS)


def is_kernel_file(name: str, text: str) -> bool:
    if "op" not in text and "func" not in text:
        return False
    text = text[: 2 * SAMPLE].removeprefix(BOM)
    first = _FIRST_CONTENT.search(text)
    if first is None or first[1] not in "-[":
        return False
    text = _COMMENT.sub("", text)
    keys = set(_KEY.findall(text))
    if keys.isdisjoint(("op", "func")):
        return False
    if "kernels" in keys and not keys.isdisjoint(_KERNEL_KEYS):
        return "arg_meta" in keys or _names_operators(text, keys) or name in _USUAL_NAMES
    if not keys.isdisjoint(_FOREIGN_KEYS):
        return False
    if name in _USUAL_NAMES and "op" in keys and keys <= _NATIVE_KEYS:
        return True
    if "op" in keys or "kernels" in keys or name in _USUAL_NAMES:
        return _names_operators(text, keys)
    # torchgen refuses an out overload that has no functional operator beside it.
    return all(map(_CUSTOM_OUT.match, _FUNC.findall(text))) and _names_operators(text, keys)


def _names_operators(text: str, keys: set[str]) -> bool:
    if "func" in keys and "Tensor" in text and "->" in text:
        return True
    return any(_OVERLOAD.match(name) for name in _OP.findall(text))

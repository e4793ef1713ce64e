"""Tells ExecuTorch's kernel files from other YAML, such as native_functions.yaml."""

import re
from pathlib import Path

from oplens.engine.dialect.recognition import Doubt, Glance, glance_at, key_pattern
from oplens.engine.workspace.files import Files

FUNCTIONS, CUSTOM_OPS = "functions.yaml", "custom_ops.yaml"
_USUAL_NAMES = (FUNCTIONS, CUSTOM_OPS)
_OP = re.compile(r"""\bop["']?[ \t]*:[ \t]+["']?([^\s"',}]+)""")
# Not `git.checkout` or `image.dimensions`.
_OVERLOAD = re.compile(r"aten::|[\w:]+\.(?:(?:\w+_)?out|(?:Tensor|Scalar|dim)(?:_\w+)?)$")
_KERNEL_KEYS = {"kernel_name", "arg_meta"}
# Paddle's operator files, and edge.yaml.
_FOREIGN_KEYS = {"args", "output", "inputs", "attrs", "backward", "version", "inherits", "acl_op"}
_ENTRY_KEYS = {"op", "func", "variants", "dispatch", "tags", "device_check", "kernels"}
_TORCHGEN_VALUE = key_pattern(
    "variants|device_check|dispatch", r"""[\s{"']{1,200}(?:function|method|NoCheck|CPU)\b"""
)
_FUNC = re.compile(r"""\bfunc["']?[ \t]*:[\s"'>|-]{1,200}([\w:.]*)""")
_CUSTOM_OUT = re.compile(r"\w+::\w+\.\w*out")


def is_place_of_kernels(path: Path) -> bool:
    return path.name in _USUAL_NAMES and path.parent.parts[-2:] == ("kernels", "portable")


def is_new_kernel_file(path: Path, text: str, files: Files) -> bool:
    """Whether its place speaks for a file that has too little in it to tell."""
    if path.name not in _USUAL_NAMES:
        return False
    others = {"native_functions.yaml", *_USUAL_NAMES} - {path.name}
    has_company = any(files.exists(path.with_name(name)) for name in others)
    return is_place_of_kernels(path) or (has_company and glance_at(text).has_only("op"))


def is_kernel_file(name: str, text: str) -> bool:
    is_usual, glance = name in _USUAL_NAMES, glance_at(text)
    if not glance.is_list or glance.keys.keys().isdisjoint(("op", "func")):
        return False
    keys = glance.keys.keys()
    if "kernels" in keys and not keys.isdisjoint(_KERNEL_KEYS):
        is_marked = "arg_meta" in keys or "::" in glance.text or _names_operators(glance)
        return is_marked or (is_usual and glance.has_only(*_ENTRY_KEYS, *_KERNEL_KEYS))
    if not keys.isdisjoint(_FOREIGN_KEYS):
        return False
    if "op" in keys:
        if _TORCHGEN_VALUE.search(glance.text):
            return is_usual or _names_operators(glance)
        is_shaped = is_usual or "Tensor" in glance.text or glance.has_only(*_ENTRY_KEYS)
        return is_shaped and _names_operators(glance)
    if "kernels" in keys or is_usual:
        return _names_operators(glance)
    # torchgen refuses an out overload that has no functional operator beside it.
    return all(map(_CUSTOM_OUT.match, _FUNC.findall(glance.text))) and _names_operators(glance)


def doubt_about_kernels(path: Path, text: str) -> Doubt | None:
    glance = glance_at(text)
    keys = glance.keys.keys()
    if not glance.is_list or "op" not in keys or not keys.isdisjoint(_FOREIGN_KEYS):
        return None
    if _names_operators(glance):
        return Doubt("no entry has a kernel, and some have keys that ExecuTorch lacks", True)
    if path.name in _USUAL_NAMES and glance.has_only(*_ENTRY_KEYS):
        reason = "it has neither ExecuTorch's kernels nor overloads such as `add.out`"
        return Doubt(reason, "tags" not in keys)
    return None


def _names_operators(glance: Glance) -> bool:
    if "func" in glance.keys and "Tensor" in glance.text and "->" in glance.text:
        return True
    names = _OP.findall(glance.text)
    overloads = sum(bool(_OVERLOAD.match(name)) for name in names)
    # One `user.sign_out` among other steps is chance.
    return overloads > 0 and 2 * overloads >= len(names)

"""Tells Paddle's operator files and op_compat.yaml from other YAML. The text need not be valid."""

import re
from contextlib import suppress
from pathlib import Path

from oplens.engine.dialect.recognition import Doubt, Glance, glance_at, key_pattern, wrapped_in
from oplens.engine.errors import UserError
from oplens.engine.workspace.files import Files

FORWARD_FILE, COMPAT_FILE = "ops.yaml", "op_compat.yaml"
USUAL_FOLDERS = ("", "paddle/phi/ops/yaml", "paddle/phi/api/yaml")
FORWARD = key_pattern("op")
_ENTRY_KEYS = ("op", "backward_op")
_ENTRY = key_pattern("|".join(_ENTRY_KEYS))
_USUAL_NAME = re.compile(
    r"(?:(?:sparse|fused|strings|legacy|static|dygraph)_)?(?:ops|backward)\.yaml"
)
_USUAL_FOLDER = re.compile(r"/phi/(?:ops|api)/yaml(?:/legacy|/inconsistent)?$")
_OPENING = r"""[\s>|{"'-]{1,200}"""
# Other formats have `op` and `args` too. One sign will do: a faulty entry may lack the others.
_SIGNS = {
    key: key_pattern(key, _OPENING + value)
    for key, value in {
        "args": r"\([^\r\n]{0,2000}?\b(?:Tensor|IntArray)(?:\[\])?\s+\w",
        "output": r"Tensor(?:\[\])? *\([A-Za-z_]",
        "infer_meta": r"func\b",
        "forward": r"\w+ *\(Tensor\b",
    }.items()
}
_TENSOR_OUTPUT = key_pattern("output", _OPENING + r"Tensor\b")
_DECLARED_ARGUMENTS = key_pattern("args", _OPENING + r"\( *(?:\)|[A-Za-z][\w\[\]]* +[A-Za-z_])")
_TYPED_EXTRA = re.compile(
    r"""\bextra["']? *:[\s{]{1,200}["']?attrs["']? *:[-\s\["']{1,200}[\w\[\]]+ +\w+ *="""
)
_COMPAT_KEYS = ("op", "backward", "inputs", "outputs", "attrs", "extra")
_COMPAT_SIGNS = (
    key_pattern("op", r"""[ "']*\w+ *\(\w+\)"""),
    key_pattern("backward", r"""[ "']*\w+_grad\b"""),
    key_pattern("inputs|outputs", r"""[\s{"']{1,200}\w+["']? *:[ "']*[A-Z]"""),
)


def is_operator_file(path: Path, text: str, files: Files) -> bool:
    glance = glance_at(text)
    if _declares_operators(glance):
        return not glance.wrapper_of("|".join(_ENTRY_KEYS))
    if not _USUAL_NAME.fullmatch(path.name) or _is_too_old(glance):
        return False
    return _is_in_phi(path) or (glance.has_only(*_ENTRY_KEYS) and _is_beside_operators(path, files))


def doubt_about_operators(path: Path, text: str) -> Doubt | None:
    glance = glance_at(text)
    if _declares_operators(glance) and (wrapper := glance.wrapper_of("|".join(_ENTRY_KEYS))):
        return wrapped_in(wrapper)
    if _is_too_old(glance):
        return Doubt("it names its entries with `api` or `backward_api`, as Paddle did before 2.4")
    is_shaped = glance.is_list and _ENTRY.search(glance.text)
    if is_shaped and _DECLARED_ARGUMENTS.search(glance.text):
        return Doubt("no entry has Paddle's `infer_meta`, or takes or returns a Tensor", True)
    return None


def is_compat_file(path: Path, text: str, files: Files) -> bool:
    if path.name == COMPAT_FILE and (_is_in_phi(path) or _is_beside_operators(path, files)):
        return True
    glance = glance_at(text)
    if not FORWARD.search(glance.text):
        return False
    if _TYPED_EXTRA.search(glance.text):
        return True
    return "op_compat" in path.name and (
        any(sign.search(glance.text) for sign in _COMPAT_SIGNS) or glance.has_only(*_COMPAT_KEYS)
    )


def doubt_about_compat(path: Path, text: str) -> Doubt | None:
    glance = glance_at(text)
    if "op_compat" in path.name and glance.is_list and "op" in glance.keys:
        return Doubt(f"it maps no legacy names, and Paddle's {FORWARD_FILE} is not beside it", True)
    return None


def _declares_operators(glance: Glance) -> bool:
    text = glance.text
    if ("Tensor" not in text and "infer_meta" not in text) or not _ENTRY.search(text):
        return False
    if any(key in glance.keys and sign.search(text) for key, sign in _SIGNS.items()):
        return True
    if "output" not in glance.keys:
        return False
    # A step of an image pipeline may give a `Tensor` too, but its `args` are values.
    is_declared = "kernel" in glance.keys and "func" in glance.keys
    return bool(_TENSOR_OUTPUT.search(text) and (is_declared or _DECLARED_ARGUMENTS.search(text)))


def _is_too_old(glance: Glance) -> bool:
    has_old_names = "api" in glance.keys or "backward_api" in glance.keys
    text = glance.text
    return bool(has_old_names and _TENSOR_OUTPUT.search(text) and not _ENTRY.search(text))


def _is_in_phi(path: Path) -> bool:
    return bool(_USUAL_FOLDER.search(path.parent.as_posix()))


def _is_beside_operators(path: Path, files: Files) -> bool:
    for neighbour in filter(files.exists, map(path.with_name, (FORWARD_FILE, "backward.yaml"))):
        with suppress(UserError):
            if _declares_operators(glance_at(files.buffer(neighbour).text)):
                return True
    return False

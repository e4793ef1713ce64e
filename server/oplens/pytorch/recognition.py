"""Tells torchgen's four kinds of file from other YAML. The text need not be valid."""

import re
from pathlib import Path

from oplens.engine.dialect.recognition import (
    SAMPLE,
    Doubt,
    Glance,
    glance_at,
    has_foreign_key,
    key_pattern,
    wrapped_in,
)
from oplens.engine.workspace.files import Files
from oplens.pytorch.kernel_file_recognition import is_kernel_file, is_place_of_kernels

NATIVE_FILE, TAGS_FILE, DERIVATIVES_FILE = "native_functions.yaml", "tags.yaml", "derivatives.yaml"

_TORCH_TYPE = re.compile(r"\b(?:Tensor|Scalar|ScalarType|SymInt)\b")
_SIGNATURE = key_pattern(
    "func",
    r"""[\s>|+"'-]{1,200}[\w:.]{1,200}\((?:\)|\*|\w+[ ?(\[])"""
    r"(?:[^\r\n]|(?<=,) {0,9}\r?\n){0,2000}?(?:->|Tensor)",
)
_NATIVE_KEY = key_pattern(
    r"structured_(?:delegate|inherits)|device_check|device_guard|autogen|python_module"
    r"""|variants(?=["' :]{1,9}(?:function|method))"""
    r"""|dispatch(?=["'\s:{]{1,200}(?:CPU|CUDA|Composite|PrivateUse))"""
)
# ExecuTorch and vendors declare operators with `func` too, and bind kernels with these keys.
_OTHER_GENERATORS = ("op", "kernels", "type_alias", "inherits", "acl_op", "op_api", "backend")
_OTHER_GENERATOR = key_pattern("|".join(_OTHER_GENERATORS))

# It starts with a literal, and so passes over other files many times faster than a key pattern.
_LOOSE_TAG = re.compile(r"""tag["']?[ \t]*:""")
_NOT_A_TAG_KEY = re.compile(r"^(?:- |  )?(?!tag:|desc:)\w+:", re.MULTILINE)
_PYTORCH_TAG = key_pattern(
    "tag",
    r"""[ "']*(?:inplace_view|view_copy|dynamic_output_shape|data_dependent_output"""
    r"|nondeterministic_(?:seeded|bitwise)|pt2_compliant_tag)\b",
)
_ABOUT_OPERATORS = re.compile(r"\b(?:(?:[Tt]he|[Tt]his|[Aa]n) op(?:erator)?|ATen|aten|pointwise)\b")

_FORMULAS_OF = re.compile(
    r"""name(?<!\wname)["']? *:[\s"'>|-]{1,200}[\w.]{1,200}\([^\r\n]{0,2000}?\) *-> *[(A-Za-z]"""
)
_GRADIENT = re.compile(r"\bgrad")

_BACKEND_LISTS = {"supported", "autograd", "full_codegen", "symint", "ir_gen", "non_native"}
_BACKEND_KEYS = {"backend", "cpp_namespace", *_BACKEND_LISTS}
_BACKEND_OPTIONS = {"class_name", "use_out_as_primary", "device_guard"}
_DEVICE = re.compile(r"""backend["']? *:[ "']*(?:XLA|Lazy|PrivateUse\d|[HINX]PU)\b""")
_OVERLOAD = re.compile(r"\w\.(?:out|Tensor|Scalar)\b")


def is_native_file(path: Path, text: str) -> bool:
    if path.name == NATIVE_FILE:
        return _is_in_aten(path) or _fits_its_name(glance_at(text))
    if path.name == DERIVATIVES_FILE or is_place_of_kernels(path) or "func" not in text[:SAMPLE]:
        return False
    glance = glance_at(text)
    if _OTHER_GENERATOR.search(glance.text) or not _has_signatures(glance):
        return False
    return _speaks_of_torch(glance) and not (
        glance.wrapper_of("func") or is_kernel_file(path.name, text)
    )


def doubt_about_native(path: Path, text: str) -> Doubt | None:
    if path.name == NATIVE_FILE:
        return Doubt("it has no `func` with a signature", True)
    glance = glance_at(text)
    if "func" not in glance.keys:
        return None
    is_signed = _SIGNATURE.search(glance.text) and _TORCH_TYPE.search(glance.text)
    if not (is_signed or _NATIVE_KEY.search(glance.text)):
        return None
    if wrapper := glance.wrapper_of("func"):
        return wrapped_in(wrapper)
    if key := next((each for each in _OTHER_GENERATORS if each in glance.keys), None):
        return Doubt(f"its entries have `{key}`, which native_functions.yaml does not")
    if not _has_signatures(glance):
        return Doubt("its entries name operators without signatures, as a vendor's own list does")
    return Doubt("it declares operators under the name of another kind of file")


def _is_in_aten(path: Path) -> bool:
    return path.parent.parts[-2:] == ("ATen", "native")


def _fits_its_name(glance: Glance) -> bool:
    if _speaks_of_torch(glance) or _SIGNATURE.search(glance.text):
        return True
    return glance.has_only("func", "variants", "dispatch", "structured", "tags")


def _speaks_of_torch(glance: Glance) -> bool:
    return bool(_TORCH_TYPE.search(glance.text) or _NATIVE_KEY.search(glance.text))


def _has_signatures(glance: Glance) -> bool:
    """A vendor's list of names may have a few too, for operators of its own."""
    signatures = len(_SIGNATURE.findall(glance.text))
    return signatures > 0 and 4 * signatures >= glance.keys["func"]


def is_tags_file(path: Path, text: str, files: Files) -> bool:
    if path.name == TAGS_FILE and (_is_in_aten(path) or files.exists(path.with_name(NATIVE_FILE))):
        return True
    if not _LOOSE_TAG.search(text, 0, SAMPLE):
        return False
    glance = glance_at(text)
    if _PYTORCH_TAG.search(glance.text):
        return True
    # A blog's tags can have the very same shape, so only the descriptions tell.
    mentions = len(_ABOUT_OPERATORS.findall(glance.text))
    return _has_shape_of_tags(path, glance) and 2 * mentions >= max(1, glance.keys["desc"])


def doubt_about_tags(path: Path, text: str) -> Doubt | None:
    if _has_shape_of_tags(path, glance_at(text)):
        return Doubt(f"it has none of PyTorch's tags, and no {NATIVE_FILE} is beside it", True)
    return None


def _has_shape_of_tags(path: Path, glance: Glance) -> bool:
    signs = ["tag" in glance.keys, "desc" in glance.keys, path.name == TAGS_FILE]
    return sum(signs) > 1 and not _NOT_A_TAG_KEY.search(glance.text)


def is_derivatives_file(path: Path, text: str, files: Files) -> bool:
    is_named = path.name == DERIVATIVES_FILE
    if not is_named and "grad" not in text[:SAMPLE]:
        return False
    glance = glance_at(text)
    if _is_versioned(glance) or _is_in_op_plugin(path):
        return False
    if is_named:
        is_placed = path.parent.parts[-2:] in (("tools", "autograd"), ("packaged", "autograd"))
        if is_placed or files.exists(path.with_name(NATIVE_FILE)):
            return True
        if path.parent.name == "autograd" and glance.has_only("name"):
            return True
    return _has_formulas(path, glance) and not glance.wrapper_of("name")


def doubt_about_derivatives(path: Path, text: str) -> Doubt | None:
    glance = glance_at(text)
    if not _has_formulas(path, glance):
        is_placed = path.parts[-2:] == ("autograd", DERIVATIVES_FILE)
        return Doubt("it has no `name` with a signature", True) if is_placed else None
    if wrapper := glance.wrapper_of("name"):
        return wrapped_in(wrapper)
    if _is_in_op_plugin(path):
        return Doubt("it lies in op_plugin/config, so Ascend's generator reads it")
    return Doubt("its entries have a `version`, so another generator reads it")


def _has_formulas(path: Path, glance: Glance) -> bool:
    text = glance.text
    if path.name == DERIVATIVES_FILE:
        has_entries = "name" in text or bool(_GRADIENT.search(text))
        return has_entries and "(" in text and bool(_TORCH_TYPE.search(text))
    # deprecated.yaml has signatures under `name` too, but no formulas.
    signs = (_FORMULAS_OF, _GRADIENT, _TORCH_TYPE)
    return "aten:" not in text and all(sign.search(text) for sign in signs)


def _is_versioned(glance: Glance) -> bool:
    """Ascend's generator wants to know, for each entry, which releases of PyTorch it is for."""
    if "version" not in glance.text:
        return False
    keys = glance.keys
    return "all_version" in keys or (keys["version"] > 1 and 2 * keys["version"] > keys["name"])


def _is_in_op_plugin(path: Path) -> bool:
    """Before its entries had versions, Ascend kept a folder for each release."""
    return path.parts[-4:-2] == ("op_plugin", "config")


def is_backend_file(path: Path, text: str) -> bool:
    if path.name == NATIVE_FILE:
        return False
    glance = glance_at(text)
    is_named = path.stem.endswith("_native_functions")
    if not glance.top_keys:
        return is_named and not glance.is_list and not glance.keys
    keys = glance.top_keys & _BACKEND_KEYS
    is_pure = not has_foreign_key(glance.top_keys, _BACKEND_KEYS | _BACKEND_OPTIONS)
    has_device = bool(_DEVICE.search(glance.text))
    if is_named:
        return is_pure or has_device or "cpp_namespace" in keys
    if "cpp_namespace" in keys:
        return len(keys) > 1 and (is_pure or has_device or not keys.isdisjoint(_BACKEND_LISTS))
    # Other tools have a `backend` and a list of what is `supported` too.
    return has_device and len(keys) > 1 and bool(_OVERLOAD.search(glance.text))


def doubt_about_backend(path: Path, text: str) -> Doubt | None:
    glance = glance_at(text)
    if {"backend", "supported"} <= glance.top_keys and _DEVICE.search(glance.text):
        return Doubt("it has no `cpp_namespace`, and lists no overload such as `add.out`", True)
    return None

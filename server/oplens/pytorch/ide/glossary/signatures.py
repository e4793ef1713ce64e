"""Types, alias annotations and defaults."""

from __future__ import annotations

import re

from oplens.engine.ide.pages import Page, Prose
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.tokens import quoted

_BASES = {
    "Tensor": "a tensor",
    "Scalar": "a number of any kind: boolean, integer, real or complex",
    "int": "a 64-bit integer",
    "SymInt": "a 64-bit integer that may stay symbolic while a compiler traces, such as a size",
    "float": "a real number, `double` in C++",
    "bool": "a boolean",
    "SymBool": "a boolean that may stay symbolic while a compiler traces",
    "str": "a string",
    "ConstQuantizerPtr": "a pointer to a quantizer",
    "ScalarType": "a dtype, such as `torch.float32`",
    "Layout": "a layout, such as `torch.strided`",
    "Device": "a device, such as `cuda:0`",
    "DeviceIndex": "the number of a device",
    "MemoryFormat": "an order of dimensions in memory, such as `torch.channels_last`",
    "Generator": "a random number generator",
    "Dimname": "the name of a dimension of a named tensor",
    "DimVector": "a short vector of sizes that owns its items",
    "QScheme": "a quantization scheme, such as `torch.per_tensor_affine`",
    "Storage": "the memory behind a tensor",
    "Stream": "a device's queue of work",
    "GraphModule": "a `torch.fx` graph, for higher-order operators",
}
_DEFAULTS = {
    "None": "No value: an empty optional in C++. Only a type with `?` can default to it.",
    "True": "`true` in C++.",
    "False": "`false` in C++.",
    "[]": "An empty list: `{}` in C++.",
    "Mean": "A loss is averaged over its elements: `at::Reduction::Mean` in C++.",
    "long": "The dtype `torch.int64`: `at::kLong` in C++.",
    "contiguous_format": "`torch.contiguous_format`: the last dimension varies fastest in memory.",
}
_TYPE = re.compile(r"(\w+)(?:\(([^()]*)\))?((?:\?|\[\d*\]){0,8})")
_SUFFIX = re.compile(r"\?|\[\d*\]")
_ANNOTATION = re.compile(r"([a-z](?:\|[a-z])*)(!?)(?: -> (\*|[a-z](?:\|[a-z])*))?")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")


def type_(text: str, profile: Profile | None = None) -> Page:
    """With a profile, also for the base types that only it knows."""
    found = _TYPE.fullmatch(text)
    if not found:
        return ()
    base, alias, suffixes = found.groups()
    if base in _BASES:
        meaning = _BASES[base]
    elif profile and base in profile.cpp_types:
        meaning = f"a value of the C++ type `{profile.cpp_types[base]}`"
    elif profile and base in profile.base_types:
        meaning = "a type that this torchgen declares"
    else:
        return ()
    sentences, inner = [f"`{base}` is {meaning}."], base
    for suffix in _SUFFIX.findall(suffixes):
        sentences.insert(0, f"{quoted(inner + suffix)} is {_wrapped(inner, suffix)}.")
        inner += suffix
    return (Prose(" ".join(sentences)), *annotation(alias or ""))


def _wrapped(inner: str, suffix: str) -> str:
    item, size = quoted(inner), suffix[1:-1]
    if suffix == "?":
        return f"either {item} or `None`"
    if not size:
        return f"a list of {item}, of any length"
    if inner in ("int", "SymInt"):
        return f"a list of {item}, for which one number may stand, as if given {size} times"
    return f"a list of {size} {item}"


def annotation(text: str) -> Page:
    found = _ANNOTATION.fullmatch(text)
    if not found:
        return ()
    before, writes, after = found.groups()
    sentences = [
        f"The tensor is in the alias set {_sets(before)}: it may share memory with the other "
        "arguments and returns of that set.",
        "`!` says that the operator writes to it." if writes else "Without `!`, it is only read.",
    ]
    if after == "*":
        sentences.append("`-> *` says that anything may alias it afterwards, as a list's items do.")
    elif after:
        sentences.append(f"After the call it is in the set {_sets(after)}.")
    return (Prose(" ".join(sentences)),)


def _sets(text: str) -> str:
    return " or ".join(f"`{name}`" for name in text.split("|"))


def default(text: str) -> Page:
    if text in _DEFAULTS:
        return (Prose(_DEFAULTS[text]),)
    if _NUMBER.fullmatch(text):
        meaning = "A number, used where the caller gives none. It fills a list of fixed size."
    elif text.startswith("[") and text.endswith("]"):
        meaning = "A list, used where the caller gives none. It has no space after a comma."
    elif len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        meaning = "A string, used where the caller gives none."
    else:
        return ()
    return (Prose(meaning),)
